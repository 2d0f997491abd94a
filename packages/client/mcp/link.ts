import { Client, SdkError, SdkErrorCode, SdkHttpError, UnauthorizedError } from '@modelcontextprotocol/client';
import type {
  ClientCapabilities,
  jsonSchemaValidator,
  SubscriptionFilter,
  Transport,
} from '@modelcontextprotocol/client';
import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import { telemetry } from '../../core/telemetry/index.js';
import { silentLogger } from '../../core/logger.js';
import { networkError, RemoteError, statusError } from '../errors.js';
import { abortable } from '../waiting.js';
import { AskRouter } from './ask-router.js';
import { ChildTransport } from './child-transport.js';
import { HttpTransport, isSessionLost, isStreamCut } from './http-transport.js';
import { DEFAULT_CONNECT_TIMEOUT_MS } from './options.js';
import type { ToolsetSettings } from './options.js';
import type { Target } from './target.js';

const NEGOTIATION = { auto: 'auto', '2025': 'legacy', '2026': { pin: '2026-07-28' } } as const;
const GOODBYE_MS = 1000;
/** The SDK would drop a result that does not fit its schema, and report that as bad arguments, though the tool ran. */
const UNCHECKED: jsonSchemaValidator = {
  getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
};

export function capabilitiesFor(canElicit: boolean, canSample: boolean): ClientCapabilities {
  return { ...(canElicit && { elicitation: { form: {}, url: {} } }), ...(canSample && { sampling: {} }) };
}

/** One connection to a server: one child process, or one session. It is never reopened. */
export class Link {
  readonly client: Client;
  readonly tasks = new TasksClientExtension();
  readonly asks: AskRouter;
  /** Called once, when the link should take no more requests. */
  onLost: ((reason: Error) => void) | undefined;
  /** Resolves when the link is closed and its child, if any, has ended. */
  readonly closed: Promise<void>;
  lost: Error | undefined;
  #transport: Transport | undefined;
  #closing = false;
  #markClosed = (): void => {};
  #requests = 0;

  constructor(
    private readonly target: Target,
    private readonly settings: ToolsetSettings,
  ) {
    const { era = 'auto', onElicit, onSample, logger = silentLogger } = settings;
    const debug = (...parts: unknown[]): void => logger.debug({ server: target.label }, parts.join(' '));
    this.closed = new Promise((resolve) => (this.#markClosed = resolve));
    this.asks = new AskRouter(target.kind === 'http', onElicit || undefined);
    this.client = new Client(settings.clientInfo ?? { name: 'placard-client', version: '1.0.0' }, {
      capabilities: capabilitiesFor(onElicit !== false, onSample !== undefined),
      extensions: [this.tasks],
      jsonSchemaValidator: UNCHECKED,
      listMaxPages: settings.maxPages,
      openTelemetry: telemetry() !== undefined,
      logger: { debug, warn: (...parts) => logger.warn({ server: target.label }, parts.join(' ')) },
      versionNegotiation: {
        mode: NEGOTIATION[target.kind === 'sse' ? '2025' : era],
        // Some 2025 servers on stdio say nothing to a method that they do not know.
        probe: target.kind === 'child' && era === 'auto' ? { timeoutMs: this.#connectTimeoutMs / 3 } : {},
      },
    });
    this.client.onclose = () => this.retire(this.#interruption());
    if (onElicit !== false) {
      this.client.setRequestHandler('elicitation/create', ({ params }, ctx) =>
        this.asks.route(params, ctx.mcpReq.signal),
      );
    }
    if (onSample) {
      this.client.setRequestHandler('sampling/createMessage', ({ params }, ctx) => onSample(params, ctx.mcpReq.signal));
    }
  }

  get isModern(): boolean {
    return this.client.getProtocolEra() === 'modern';
  }

  get pid(): number | undefined {
    return this.#transport instanceof ChildTransport ? this.#transport.pid : undefined;
  }

  get #connectTimeoutMs(): number {
    return this.settings.connectTimeoutMs ?? DEFAULT_CONNECT_TIMEOUT_MS;
  }

  async open(signal: AbortSignal): Promise<void> {
    this.#transport = await this.target.transport(() => this.retire(this.#interruption()));
    signal.throwIfAborted();
    await abortable(this.client.connect(this.#transport, { timeout: this.#connectTimeoutMs }), signal);
  }

  /** Counts a request, so that a retired link stays open until it is answered. */
  async use<T>(request: () => Promise<T>): Promise<T> {
    this.#requests++;
    try {
      return await request();
    } finally {
      if (--this.#requests === 0 && this.lost) void this.close();
    }
  }

  /** Opens a 2026 stream of notifications. If the server ends it, the link is lost. */
  async listen(filter: SubscriptionFilter): Promise<{ granted: SubscriptionFilter; close(): Promise<void> }> {
    const stream = await this.client.listen(filter, { timeout: this.#connectTimeoutMs });
    const granted = stream.honoredFilter;
    // A server may close at once a stream on which it will send nothing.
    const carries = Object.values(granted).some((value) => (Array.isArray(value) ? value.length > 0 : value));
    void stream.closed.then((cause) => carries && cause !== 'local' && this.retire(this.#interruption()));
    return { granted, close: () => stream.close() };
  }

  retire(reason: Error): void {
    if (this.lost) return;
    this.lost = reason;
    this.onLost?.(reason);
    if (this.#requests === 0) void this.close();
  }

  /** Whether the server turned a request away, unread, because it no longer knows our session. */
  hasExpired(error: unknown): boolean {
    return this.#transport?.sessionId !== undefined && isSessionLost(error);
  }

  /** Turns a failure of the connection into a `RemoteError`. The server's own errors stay as they are. */
  explain(error: unknown): unknown {
    const { label } = this.target;
    if (error instanceof SdkHttpError) return statusError(error.status, label);
    if (error instanceof UnauthorizedError && !('authProvider' in this.settings)) return statusError(401, label);
    if (error instanceof TypeError && error.message === 'terminated') return networkError(error, label);
    if (isStreamCut(error)) return this.#interruption();
    if (!(error instanceof SdkError)) return error;
    if (error.cause instanceof RemoteError) return error.cause;
    const ended = this.#transport instanceof ChildTransport && this.#transport.ending !== undefined;
    if (error.code === SdkErrorCode.ConnectionClosed || ended) return this.#interruption();
    const code = error.code === SdkErrorCode.RequestTimeout ? 'timeout' : 'invalid_response';
    return new RemoteError(code, `${label}: ${error.message}`, { mayHaveRun: true, cause: error });
  }

  close(): Promise<void> {
    if (!this.#closing) {
      this.#closing = true;
      this.lost ??= new RemoteError('closed', `The connection to ${this.target.label} is closed`);
      void this.#hangUp().then(this.#markClosed, this.#markClosed);
    }
    return this.closed;
  }

  async #hangUp(): Promise<void> {
    const transport = this.#transport;
    if (transport instanceof HttpTransport) {
      await abortable(transport.terminateSession(), AbortSignal.timeout(GOODBYE_MS)).catch(() => {});
    }
    await transport?.close();
  }

  #interruption(): RemoteError {
    const ending = this.#transport instanceof ChildTransport ? this.#transport.ending : undefined;
    const message = `Lost the connection to ${this.target.label}${ending ? `: ${ending}` : ''}`;
    return new RemoteError('interrupted', message, { mayHaveRun: true });
  }
}
