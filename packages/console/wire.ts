// What the page and its server agree on. The page imports this too, so it imports nothing.

/** Holds a `Persona` as percent-encoded JSON. */
export const PERSONA_HEADER = 'placard-persona';

/** Who the page calls as. Without an id, nobody has signed in. */
export interface Persona {
  readonly id: string;
  readonly tenant: string;
  readonly scopes: readonly string[];
  readonly claims: Readonly<Record<string, unknown>>;
}

/** `locked`: for want of scopes. `hidden`: by a `visible` hook. `elsewhere`: by `transports`. */
export type Access = 'open' | 'locked' | 'hidden' | 'elsewhere';

export interface Entry<Listing> {
  /** As the protocol publishes it. */
  readonly listing: Listing;
  /** The class and the method. */
  readonly source: string;
  readonly access: Access;
  readonly scopes: readonly string[];
  /** Those of them that the persona neither holds nor has implied. */
  readonly lacks: readonly string[];
  readonly transports?: readonly string[];
  readonly readOnly: boolean;
  /** It has an `authorize` hook, which judges each call's arguments. */
  readonly authorized: boolean;
  readonly idempotent: boolean;
  /** It is a template with a `list`. */
  readonly lists: boolean;
  readonly task?: boolean | 'required';
  readonly headerParams?: readonly { readonly header: string; readonly path: readonly string[] }[];
}

export interface SkillListing {
  readonly id: string;
  readonly name: string;
  readonly description: string;
  readonly examples: readonly string[];
  readonly inputSchema?: object;
}

/** The whole catalog, with what one persona may do with each entry. */
export interface Overview<Tool = object, Prompt = object, Resource = object, Template = object> {
  readonly app: {
    readonly name: string;
    readonly version: string;
    readonly description: string;
    readonly url?: string;
  };
  /** Every scope that the app names. */
  readonly scopes: readonly string[];
  readonly tools: readonly Entry<Tool>[];
  readonly prompts: readonly Entry<Prompt>[];
  readonly resources: readonly Entry<Resource>[];
  readonly templates: readonly Entry<Template>[];
  readonly skills: readonly Entry<SkillListing>[];
}
