import { ProtocolError, SdkHttpError, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import type {
  FetchLike,
  JSONRPCMessage,
  RequestId,
  StreamableHTTPClientTransportOptions,
} from '@modelcontextprotocol/client';
import { networkError } from '../errors.js';

type SendOptions = Parameters<StreamableHTTPClientTransport['send']>[1];

/** Compared by identity, so no server can send it. */
const STREAM_CUT = Object.freeze({});

export function isStreamCut(error: unknown): boolean {
  return error instanceof ProtocolError && error.data === STREAM_CUT;
}

/** The spec says 404 for a lost session. Servers that follow the SDK's examples say 400. */
export function isSessionLost(error: unknown): boolean {
  if (!(error instanceof SdkHttpError)) return false;
  return error.status === 404 || (error.status === 400 && /session|not initialized/i.test(String(error.data.text)));
}

/** Adds the headers for the server's own origin only: the SDK would send them to its authorization server too. */
export function fetchFor(server: URL, fixed: Headers): FetchLike {
  return async (url, init) => {
    const { origin } = new URL(url);
    const headers = new Headers(init?.headers);
    if (origin === server.origin) for (const [name, value] of fixed) if (!headers.has(name)) headers.set(name, value);
    try {
      return await fetch(url, { ...init, headers });
    } catch (error) {
      throw init?.signal?.aborted ? error : networkError(error, origin);
    }
  };
}

/** Streamable HTTP that tells when a stream is gone. The SDK alone waits for the time-out, or for ever. */
export class HttpTransport extends StreamableHTTPClientTransport {
  readonly #open = new Map<RequestId, AbortController | undefined>();

  /** `onDeaf` is called when the stream of a 2025 server's notifications broke and cannot be had again. */
  constructor(url: URL, options: StreamableHTTPClientTransportOptions & { fetch: FetchLike }, onDeaf: () => void) {
    let listened = false;
    super(url, {
      ...options,
      fetch: async (target, init) => {
        if (init?.method !== 'GET' || String(target) !== url.href) return options.fetch(target, init);
        let heard = false;
        try {
          const response = await options.fetch(target, init);
          // The SDK signs in again after a 401.
          heard = response.ok || response.status === 401;
          listened ||= response.ok;
          return response;
        } finally {
          if (listened && !heard) onDeaf();
        }
      },
    });
    // The client calls this handler as well as its own.
    this.onmessage = (message) => {
      if (!('method' in message) && message.id !== undefined) this.#open.delete(message.id);
    };
  }

  override async send(message: JSONRPCMessage, options?: SendOptions): Promise<void> {
    if (!('method' in message)) return super.send(message, options);
    // Only the SDK's probe and its listen streams have string ids, and it watches over those itself.
    if ('id' in message && typeof message.id === 'number') return this.#request(message, message.id, options);
    try {
      await super.send(message, options);
    } finally {
      // A cancelled request is never answered, so its stream would stay open.
      if (message.method === 'notifications/cancelled') this.#open.get(message.params?.requestId as RequestId)?.abort();
    }
  }

  async #request(message: JSONRPCMessage, id: number, options: SendOptions): Promise<void> {
    const own = options?.requestSignal ? undefined : new AbortController();
    const requestSignal = options?.requestSignal ?? own?.signal;
    this.#open.set(id, own);
    requestSignal?.addEventListener('abort', () => this.#open.delete(id), { once: true });
    const onRequestStreamEnd = (): void => {
      if (!this.#open.has(id)) return;
      this.onmessage?.({ jsonrpc: '2.0', id, error: { code: -32000, message: 'The stream ended', data: STREAM_CUT } });
    };
    try {
      await super.send(message, { ...options, requestSignal, onRequestStreamEnd });
    } catch (error) {
      this.#open.delete(id);
      throw error;
    }
  }
}
