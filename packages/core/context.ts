import type {
  ClientCapabilities,
  CreateMessageRequestParams,
  CreateMessageResult,
  Root,
} from '@modelcontextprotocol/server';
import type { Principal } from './caller.js';
import type { JsonObject, MaybePromise } from './json.js';
import type { AsJson, Parsed, Schema } from './schema/index.js';

/**
 * What middleware hands to a method. Declare your own fields.
 *
 * @example
 * declare module 'placard' {
 *   interface Locals { tenant: Tenant }
 * }
 */
export interface Locals {}

export interface ClientInfo {
  readonly protocol: 'mcp' | 'a2a';
  readonly protocolVersion: string;
  readonly name?: string;
  readonly version?: string;
  readonly capabilities: ClientCapabilities;
}

export type LogLevel = 'debug' | 'info' | 'warning' | 'error';
export type Log = Readonly<Record<LogLevel, (message: string, data?: Record<string, unknown>) => void>>;

/** Tells subscribed clients of a change. The promises never reject. */
export interface Notify {
  readonly resourceUpdated: (uri: string) => Promise<void>;
  readonly resourcesChanged: () => Promise<void>;
  readonly toolsChanged: () => Promise<void>;
  readonly promptsChanged: () => Promise<void>;
}

/** A question for the client, as MCP writes it. */
export type InputRequest = {
  readonly method: 'elicitation/create' | 'sampling/createMessage' | 'roots/list';
  readonly params?: JsonObject;
};

export interface AskOptions {
  /** Names the question, so that a client may send its answer with the first request. */
  key?: string;
}

export interface VisitOptions {
  /** The server's own check that the user has done it. Polled until it gives `true`. */
  until: () => MaybePromise<boolean>;
  /** Milliseconds. Default: the app's `runs.askTimeoutMs`. */
  timeout?: number;
}

export interface ArtifactOptions {
  /** Chunks of one name make one artifact. Default: the skill's artifact. */
  name?: string;
  /** Says that no more chunks of this name follow. */
  last?: boolean;
}

/** The second parameter of every handler. Its functions may be destructured. */
export interface Context {
  /** Who sent the current request. After an ask, that is who sent the answer. */
  readonly principal: Principal;
  readonly client: ClientInfo;
  /** `http`, `stdio`, `a2a`, or the name given to `app.connect`. */
  readonly transport: string;
  /** Names this call in the log and in the reference of an internal error. */
  readonly requestId: string;
  /** The `_meta` of an MCP request, or the `metadata` of an A2A one. */
  readonly meta: Readonly<Record<string, unknown>>;
  readonly locals: Locals;
  /** Aborts when the call is cancelled, times out or is interrupted. */
  readonly signal: AbortSignal;
  /** Writes to the server's log, and to a client that has asked for that level. */
  readonly log: Log;
  readonly notify: Notify;
  readonly progress: (progress: number, total?: number, message?: string) => void;

  /** Gives `true` only for an explicit yes. */
  readonly confirm: (message: string) => Promise<boolean>;
  /** Shows a form of flat fields. Gives `undefined` if the user declines. */
  readonly ask: <S extends Schema>(message: string, schema: S, options?: AskOptions) => Promise<Parsed<S> | undefined>;
  /** Sends the user to a URL. Gives `true` once `until` holds, and `false` if the user declines. */
  readonly visit: (url: string, message: string, options: VisitOptions) => Promise<boolean>;
  /** Asks the client's model. MCP has deprecated sampling. */
  readonly sample: (params: CreateMessageRequestParams, options?: AskOptions) => Promise<CreateMessageResult>;
  /** Asks for the client's roots. MCP has deprecated roots. */
  readonly roots: (options?: AskOptions) => Promise<Root[]>;
  /** Sends a question as MCP writes it, and gives the client's result as it came. */
  readonly request: (request: InputRequest, options?: AskOptions) => Promise<JsonObject>;

  /** The id for `app.runs.signal`. Reading it makes the call a run, so that an early signal is kept. */
  readonly runId: string;
  /** Stable for one caller, handler and key, and safe to pass to a payment provider. */
  readonly idempotencyKey: string | undefined;
  /** Waits for `app.runs.signal(ctx.runId, name, value)`. `timeout` is in milliseconds; default: 24 hours. */
  readonly waitFor: <S extends Schema>(name: string, schema: S, options?: { timeout?: number }) => Promise<Parsed<S>>;
  /** In a `resumable` handler, records the result, so that a restart gives it back and does not run `work` again. */
  readonly step: <T>(name: string, work: () => MaybePromise<T>) => Promise<AsJson<T>>;
  /** Goes on as a task. Gives `false`, and the caller keeps waiting, if its client knows no tasks. */
  readonly detach: () => Promise<boolean>;
  /** Sends a chunk of an A2A artifact. An MCP caller gets the chunks with the result. */
  readonly artifact: (chunk: unknown, options?: ArtifactOptions) => Promise<void>;
}
