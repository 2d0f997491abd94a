import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  LOG_LEVEL_META_KEY,
  PROTOCOL_VERSION_META_KEY,
} from '@modelcontextprotocol/server';
import type { ClientCapabilities, Implementation, JSONRPCMessage, JSONRPCRequest } from '@modelcontextprotocol/server';
import type { Caller } from '../core/caller.js';
import type { ClientInfo } from '../core/context.js';
import type { Failure } from '../core/errors.js';
import type { Exchange, LogReport, Report } from '../core/exchange.js';
import { Hangup } from '../core/hangup.js';
import type { MaybePromise } from '../core/json.js';
import { TASKS_EXTENSION } from './protocol.js';

const LEVELS = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'];

/** The way back to a client, for what comes before a response. */
export interface Channel {
  send(message: JSONRPCMessage): void;
  /** The client is not keeping up. */
  readonly congested: boolean;
}

/** A 2025 client, across its requests. */
export interface Session {
  logLevel(): MaybePromise<string | undefined>;
  setLogLevel(level: string): MaybePromise<void>;
  subscribe(uri: string): MaybePromise<void>;
  unsubscribe(uri: string): MaybePromise<void>;
}

/** Who sent a message. A 2026 client has no session, and neither has a 2025 one that skipped `initialize`. */
export interface Sender {
  readonly caller: Caller;
  readonly client: ClientInfo;
  readonly modern: boolean;
  readonly session?: Session;
  /** It came through a server that the app is attached to, which would not pass on `tasks/get`. */
  readonly noTasks?: true;
  /** Reads the HTTP request's headers, where there is one. */
  readonly header?: (name: string) => string | undefined;
}

export function clientInfo(
  protocolVersion: string,
  capabilities: ClientCapabilities,
  info?: Partial<Implementation>,
): ClientInfo {
  return { protocol: 'mcp', protocolVersion, capabilities, name: info?.name, version: info?.version };
}

/** The client that a 2026 request describes, once the SDK has checked its envelope. */
export function modernClient({ params }: JSONRPCRequest): ClientInfo {
  const meta: Record<string, unknown> = params?._meta ?? {};
  return clientInfo(
    meta[PROTOCOL_VERSION_META_KEY] as string,
    meta[CLIENT_CAPABILITIES_META_KEY] as ClientCapabilities,
    meta[CLIENT_INFO_META_KEY] as Implementation | undefined,
  );
}

/** One JSON-RPC request, and all that is particular to its client. */
export class McpRequest implements Exchange {
  readonly hangup = new Hangup();
  readonly caller: Caller;
  readonly client: ClientInfo;
  readonly meta: Record<string, unknown> | undefined;
  /** The refusal behind its error response, for HTTP's status. */
  failure: Failure | undefined;
  /** The session that `initialize` asks for. */
  initialized: ClientInfo | undefined;
  /** Log messages that wait for the session's level, and that must come before the response. */
  pendingLogs: Promise<void> | undefined;
  #answered = false;
  #progress = -Infinity;

  constructor(
    readonly message: JSONRPCRequest,
    readonly sender: Sender,
    readonly channel: Channel,
  ) {
    this.caller = sender.caller;
    this.client = sender.client;
    this.meta = message.params?._meta;
  }

  get takesTasks(): boolean {
    const { modern, noTasks } = this.sender;
    return modern && !noTasks && this.client.capabilities.extensions?.[TASKS_EXTENSION] !== undefined;
  }

  report(report: Report): void {
    if (report.type === 'log') return this.#log(report);
    const progressToken = this.meta?.progressToken;
    // The spec wants each figure to be greater than the last.
    if (progressToken === undefined || report.progress <= this.#progress) return;
    const { progress, total, message } = report;
    this.#progress = progress;
    this.#tell('notifications/progress', { progressToken, progress, total, message });
  }

  send(message: JSONRPCMessage): void {
    if (!this.#answered && !this.hangup.reason) this.channel.send(message);
  }

  markAnswered(): void {
    this.#answered = true;
  }

  #log({ level, data }: LogReport): void {
    const tell = (wanted: unknown): void => {
      if (typeof wanted === 'string' && LEVELS.indexOf(level) >= LEVELS.indexOf(wanted))
        this.#tell('notifications/message', { level, data });
    };
    const wanted = this.sender.modern ? this.meta?.[LOG_LEVEL_META_KEY] : this.sender.session?.logLevel();
    if (!(wanted instanceof Promise) && !this.pendingLogs) return tell(wanted);
    this.pendingLogs = Promise.all([wanted, this.pendingLogs]).then(
      ([found]) => tell(found),
      () => {},
    );
  }

  /** Progress and logs can be spared, so a slow reader loses those and not its result. */
  #tell(method: string, params: Record<string, unknown>): void {
    if (!this.channel.congested) this.send({ jsonrpc: '2.0', method, params });
  }
}
