import type { Annotations, Icon, ToolAnnotations } from '@modelcontextprotocol/server';
import type { Principal } from './caller.js';
import type { Context } from './context.js';
import type { Authorize, Hook, Middleware, NotificationsHook, Unchecked, Visible } from './hooks.js';
import type { MaybePromise } from './json.js';
import type { Schema } from './schema/index.js';
import type { SkillMessage } from './skill.js';

export interface RateLimit {
  requestsPerMinute: number;
  /** What to count by. Default: the signed-in caller, or else the address. */
  key?: (caller: { principal: Principal; address: string | undefined } & Partial<Hook>) => MaybePromise<string>;
}

/** Who may call, on the app, a service or a handler. Every level must allow. */
export interface Guards<Args = Unchecked> {
  /** The caller needs all of them. */
  scopes?: readonly string[];
  /** Unless this gives `true`, the handler does not exist for the caller. */
  visible?: Visible;
  /** Runs after validation. Unless it gives `true`, the call is refused. */
  authorize?: Authorize<Args>;
  /** `http`, `stdio`, `a2a`, or a name given to `app.connect`. Default: all. */
  transports?: readonly string[];
  middleware?: readonly Middleware<Unchecked, Args>[];
  /** The time that a call may work, not counting waits for an answer. The nearest level wins. */
  timeoutMs?: number;
}

export interface ServiceOptions extends Guards {
  /** Goes before the name of each tool, prompt, resource and skill. */
  prefix?: string;
  /** Goes after the scheme of each resource: with `eu_`, `billing://policy` becomes `billing://eu_policy`. */
  uriPrefix?: string;
  /** One allowance for all of the service's handlers together. */
  rateLimit?: RateLimit;
  notifications?: NotificationsHook;
}

export interface HandlerOptions<Args = Unchecked> extends Guards<Args> {
  rateLimit?: RateLimit;
}

export interface RunOptions<Args = Unchecked> extends HandlerOptions<Args> {
  /** Calls of one caller with the same key run once. */
  idempotencyKey?: (args: Args, ctx: Context, service: Unchecked) => MaybePromise<string | undefined>;
  /** After a crash the method starts again, and finished steps and answers are replayed. */
  resumable?: boolean;
}

interface Published {
  /** Default: the method's name in snake case. */
  name?: string;
  title?: string;
  description?: string;
  icons?: readonly Icon[];
  _meta?: Record<string, unknown>;
}

export interface ToolOptions<I = Schema, O = Schema, Args = Unchecked> extends Published, RunOptions<Args> {
  input?: I;
  output?: O;
  /** The tool changes nothing. */
  readOnly?: boolean;
  annotations?: ToolAnnotations;
  /** The type of a result that is bytes. Default: `application/octet-stream`. */
  mimeType?: string;
  /** Runs as an MCP task. `true` simply waits for a client that knows no tasks; `'required'` refuses it. */
  task?: boolean | 'required';
  /** The `ui://` resource that shows the result (MCP Apps). */
  view?: string;
}

/** One resource that a template's lister knows. */
export interface ListedResource {
  uri: string;
  /** Default: the URI. */
  name?: string;
  title?: string;
  description?: string;
  mimeType?: string;
  size?: number;
}

export interface ResourceOptions<Args = Unchecked> extends Published, RunOptions<Args> {
  /** Default: by what the method returns: `text/plain`, `application/json` or `application/octet-stream`. */
  mimeType?: string;
  annotations?: Annotations;
  /** Fields outside it never leave. */
  output?: Schema;
  /** How long a client may reuse what it read. Default: 0. */
  cacheTtlMs?: number;
  /** For a template: the resources to show in `resources/list`. */
  list?: (hook: Hook) => MaybePromise<readonly (string | ListedResource)[]>;
}

export interface PromptOptions<I = Schema, Args = Unchecked> extends Published, RunOptions<Args> {
  input?: I;
}

export interface CompletionRequest {
  /** What the user has typed so far. */
  value: string;
  /** The other arguments that are filled in. */
  arguments: Record<string, string>;
}

export type CompletionOptions = HandlerOptions<CompletionRequest> & { argument: string } & (
    | { prompt: string; resource?: never }
    | { resource: string; prompt?: never }
  );

export interface SkillOptions<I = Schema, O = Schema, Args = Unchecked> extends RunOptions<Args> {
  /** Default: the method's name in snake case. */
  id?: string;
  /** Default: the id. */
  name?: string;
  description?: string;
  tags?: readonly string[];
  examples?: readonly string[];
  input?: I;
  output?: O;
  /** The skill changes nothing, so a guess may start it. */
  readOnly?: boolean;
  /** The name of the artifact that holds the result. Default: the id. */
  artifact?: string;
  /** The type of a result that is bytes. Default: `application/octet-stream`. */
  mimeType?: string;
  inputModes?: readonly string[];
  outputModes?: readonly string[];
  /** Claims a message for this skill by giving `true`. */
  match?: (message: SkillMessage, hook: Hook) => MaybePromise<boolean>;
  /** Reads fields of `input` from a message's text. What is still missing is asked for. */
  extract?: (message: SkillMessage, hook: Hook) => MaybePromise<Record<string, unknown> | undefined>;
}
