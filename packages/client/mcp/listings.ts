import { isDeepStrictEqual } from 'node:util';
import { METHOD_NOT_FOUND, ProtocolError } from '@modelcontextprotocol/client';
import type {
  CacheableRequestOptions,
  Client,
  Prompt,
  Resource,
  ResourceTemplateType,
  Tool,
} from '@modelcontextprotocol/client';
import { messageOf } from '../../core/errors.js';
import type { Link } from './link.js';
import type { ToolsetSettings } from './options.js';

/** What a server offers. */
export interface Offer {
  readonly tools: readonly Tool[];
  readonly resources: readonly Resource[];
  readonly templates: readonly ResourceTemplateType[];
  readonly prompts: readonly Prompt[];
}

type Lists = { [Kind in keyof Offer]: (client: Client, options: CacheableRequestOptions) => Promise<Offer[Kind]> };

const LISTS: Lists = {
  tools: async (client, options) => (await client.listTools(undefined, options)).tools,
  resources: async (client, options) => (await client.listResources(undefined, options)).resources,
  templates: async (client, options) => (await client.listResourceTemplates(undefined, options)).resourceTemplates,
  prompts: async (client, options) => (await client.listPrompts(undefined, options)).prompts,
};
const CHANGES = { tools: ['tools'], prompts: ['prompts'], resources: ['resources', 'templates'] } as const;

/** A server's lists as last seen, kept up to date by its notifications. */
export class Listings {
  offer: Offer = { tools: [], resources: [], templates: [], prompts: [] };
  #toolsByName = new Map<string, Tool>();
  #started = 0;
  readonly #newest = { tools: 0, resources: 0, templates: 0, prompts: 0 };

  constructor(
    private readonly filter: ToolsetSettings['tools'],
    private readonly onChange: () => void,
    private readonly warn: (message: string) => void,
  ) {}

  tool(name: string): Tool | undefined {
    return this.#toolsByName.get(name);
  }

  async load<Kind extends keyof Offer>(
    kind: Kind,
    link: Link,
    options?: CacheableRequestOptions,
  ): Promise<Offer[Kind]> {
    const order = ++this.#started;
    const all = await LISTS[kind](link.client, { ...options, cacheMode: 'refresh' }).catch((error) => {
      // Many servers with resources have no method for templates.
      if (error instanceof ProtocolError && error.code === METHOD_NOT_FOUND) return [];
      throw error;
    });
    const items = (kind === 'tools' ? (all as Tool[]).filter((tool) => allows(this.filter, tool)) : all) as Offer[Kind];
    // A slow answer must not replace a later one.
    if (order < this.#newest[kind]) return items;
    this.#newest[kind] = order;
    if (!isDeepStrictEqual(items, this.offer[kind])) {
      this.offer = { ...this.offer, [kind]: items };
      this.#toolsByName = new Map(this.offer.tools.map((tool) => [tool.name, tool]));
      this.onChange();
    }
    return items;
  }

  /** Loads every list from a new link, and follows its changes. Only the tools must load. */
  async follow(link: Link): Promise<void> {
    const capabilities = link.client.getServerCapabilities();
    const wanted: Record<string, boolean> = {};
    for (const group of ['tools', 'prompts', 'resources'] as const) {
      const reload = coalesced(() => Promise.all(CHANGES[group].map((kind) => this.#tryLoad(kind, link))));
      link.client.setNotificationHandler(`notifications/${group}/list_changed`, reload);
      if (capabilities?.[group]?.listChanged) wanted[`${group}ListChanged`] = true;
    }
    if (link.isModern && Object.keys(wanted).length > 0) {
      await link.listen(wanted).catch((error) => this.warn(`Cannot follow changes: ${messageOf(link.explain(error))}`));
    }
    // Alone at first, so that a sign-in which it sets off happens once.
    await this.load('tools', link);
    await Promise.all((['resources', 'templates', 'prompts'] as const).map((kind) => this.#tryLoad(kind, link)));
  }

  async #tryLoad(kind: keyof Offer, link: Link): Promise<void> {
    await this.load(kind, link).catch((error) => {
      if (!link.lost) this.warn(`Cannot list the ${kind}: ${messageOf(link.explain(error))}`);
    });
  }
}

export function allows(filter: ToolsetSettings['tools'], tool: Tool): boolean {
  if (filter === undefined) return true;
  // An async predicate returns a promise, which must not count as a yes.
  return typeof filter === 'function' ? (filter(tool) as unknown) === true : filter.includes(tool.name);
}

/** However often it is called while `work` runs, `work` runs once more. */
function coalesced(work: () => Promise<unknown>): () => Promise<void> {
  let calls = 0;
  return async () => {
    if (calls++ > 0) return;
    while (calls > 0) {
      const served = calls;
      await work();
      calls -= served;
    }
  };
}
