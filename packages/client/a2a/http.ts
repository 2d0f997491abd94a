import { Readable } from 'node:stream';
import { discoverAuthorizationServerMetadata, fetchToken } from '@modelcontextprotocol/client';
import pRetry from 'p-retry';
import getRawBody from 'raw-body';
import { messageOf } from '../../core/errors.js';
import { telemetry } from '../../core/telemetry/index.js';
import { assertOneTokenSource, CachedToken, clientCredentials, fixedHeaders } from '../credentials.js';
import type { ClientCredentials, Credentials } from '../credentials.js';
import { networkError, RemoteError, statusError } from '../errors.js';
import { abortable, Deadline, sleep } from '../waiting.js';

const MAX_BODY = '32mb';
const MAX_REDIRECTS = 3;
const MAX_RETRY_AFTER_MS = 60_000;

export interface HttpSettings extends Credentials {
  /** For each request; for a stream, until it opens. Default: 30 s. */
  timeoutMs?: number;
  /** After a network error, 429 or 5xx, unless that could run a message twice. Default: 3. */
  retries?: number;
  /** The first wait before a retry. It doubles each time. Default: 500. */
  retryDelayMs?: number;
}

export const DEFAULT_TIMEOUT_MS = 30_000;

/** Each is a `fetch` with credentials, a time-out and retries. A retry has the same bytes, and so the same message id. */
export interface AgentFetch {
  /** For a request that does no harm if it runs twice. */
  readonly repeatable: typeof fetch;
  /** Retries only a request that the agent did not act on. */
  readonly atMostOnce: typeof fetch;
}

export function agentFetch(settings: HttpSettings): AgentFetch {
  assertOneTokenSource(settings);
  const { timeoutMs = DEFAULT_TIMEOUT_MS, retries = 3, retryDelayMs = 500, token, oauth } = settings;
  const fixed = fixedHeaders(settings);
  const obtain = typeof token === 'function' ? token : oauth && grant(oauth, timeoutMs);
  const bearer = obtain && new CachedToken(obtain);

  async function attempt(url: URL, init: RequestInit, refresh: boolean): Promise<Response> {
    let sent = false;
    const late = (): Error =>
      new RemoteError('timeout', `${url.origin} did not answer within ${timeoutMs} ms`, { mayHaveRun: sent });
    const deadline = new Deadline(timeoutMs, late);
    const signal = init.signal ? AbortSignal.any([init.signal, deadline.signal]) : deadline.signal;
    try {
      const headers = new Headers(init.headers);
      for (const [name, value] of Object.entries(telemetry()?.carrier() ?? {})) headers.set(name, value);
      for (const [name, value] of fixed) headers.set(name, value);
      if (bearer) headers.set('Authorization', `Bearer ${await abortable(tokenOf(bearer, refresh), signal)}`);
      sent = true;
      return await exchange(url, { ...init, headers, signal });
    } finally {
      deadline.end();
    }
  }

  async function request(url: URL, init: RequestInit, repeatable: boolean): Promise<Response> {
    const signal = init.signal ?? undefined;
    let mayRefresh = bearer !== undefined;
    let mayHaveRun = false;
    let askedMs = 0;
    const signedIn = async (): Promise<Response> => {
      let response = await attempt(url, init, false);
      if (response.status === 401 && mayRefresh) {
        mayRefresh = false;
        response = await attempt(url, init, true);
      }
      if (response.ok) return response;
      askedMs = retryAfterMs(response.headers.get('retry-after'), Date.now());
      throw await explain(response, url);
    };
    return pRetry(signedIn, {
      retries,
      signal,
      minTimeout: retryDelayMs,
      randomize: true,
      onFailedAttempt: ({ error }) => {
        if (error instanceof RemoteError) error.mayHaveRun = mayHaveRun ||= error.mayHaveRun;
      },
      shouldRetry: async ({ error }) => {
        if (!isTransient(error) || (mayHaveRun && !repeatable) || askedMs > MAX_RETRY_AFTER_MS) return false;
        await sleep(askedMs, signal);
        askedMs = 0;
        return true;
      },
    });
  }

  const fetchOf =
    (repeatable: boolean): typeof fetch =>
    (input, init = {}) =>
      request(new URL(input as string | URL), init, repeatable);
  return { repeatable: fetchOf(true), atMostOnce: fetchOf(false) };
}

async function tokenOf(bearer: CachedToken, refresh: boolean): Promise<string> {
  try {
    if (refresh) await bearer.onUnauthorized();
    return await bearer.token();
  } catch (cause) {
    throw new RemoteError('refused', `Cannot get a token: ${messageOf(cause)}`, { cause });
  }
}

/** Seconds or an HTTP date. */
export function retryAfterMs(header: string | null | undefined, now: number): number {
  if (!header) return 0;
  const ms = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return ms > 0 ? ms : 0;
}

/** After a time-out the agent is most likely still at work, so that is not retried. */
function isTransient(error: Error): boolean {
  if (!(error instanceof RemoteError)) return false;
  const { code, status = 0 } = error;
  return code === 'unreachable' || code === 'interrupted' || status === 429 || (status >= 500 && status !== 501);
}

/** Reads the whole answer unless it is a stream. Redirects stay within the origin, since they carry credentials. */
async function exchange(url: URL, init: RequestInit, redirects = 0): Promise<Response> {
  let response: Response;
  let body: Buffer | undefined;
  try {
    response = await fetch(url, { ...init, redirect: 'manual' });
    if (response.ok && response.headers.get('content-type')?.startsWith('text/event-stream')) return response;
    if (response.body) body = await getRawBody(Readable.fromWeb(response.body), { limit: MAX_BODY });
  } catch (error) {
    init.signal?.throwIfAborted();
    if ((error as { type?: string }).type !== 'entity.too.large') throw networkError(error, url.origin);
    throw new RemoteError('invalid_response', `${url.origin} sent more than 32 MB`, { mayHaveRun: true });
  }
  const { status, headers } = response;
  const location = headers.get('location');
  const keepsMethod = status === 307 || status === 308 || (init.method !== 'POST' && status >= 301 && status <= 303);
  if (!keepsMethod || !location || redirects === MAX_REDIRECTS) return new Response(body, { status, headers });
  const next = new URL(location, url);
  if (next.origin === url.origin) return exchange(next, init, redirects + 1);
  throw new RemoteError('refused', `${url.origin} redirects to ${next.origin}: connect to that`, { status });
}

/** Adds what the agent said, if it sent an error in the form of JSON-RPC or HTTP+JSON. */
async function explain(response: Response, url: URL): Promise<RemoteError> {
  const failure = statusError(response.status, url.origin);
  type Said = { code?: number; message?: string };
  const body = (await response.json().catch(() => null)) as (Said & { error?: Said }) | null;
  // In 0.3, HTTP+JSON has no `error` around it.
  const { code, message } = body?.error ?? body ?? {};
  if (typeof message !== 'string') return failure;
  const { status, mayHaveRun } = failure;
  const rpcCode = typeof code === 'number' && code < 0 ? code : undefined;
  const text = `${failure.message} (${message.slice(0, 500)})`;
  return new RemoteError(status === 404 ? 'not_found' : 'refused', text, { status, mayHaveRun, rpcCode });
}

function grant(oauth: ClientCredentials, timeoutMs: number): () => Promise<string> {
  const provider = clientCredentials(oauth);
  return async () => {
    const fetchFn: typeof fetch = (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(timeoutMs) });
    const metadata = await discoverAuthorizationServerMetadata(oauth.issuer, { fetchFn });
    return (await fetchToken(provider, oauth.issuer, { metadata, fetchFn })).access_token;
  };
}
