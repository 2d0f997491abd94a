import type { HttpRequest, HttpResponse } from '../http/types.js';

const REQUEST_HEADERS =
  'accept authorization baggage content-type if-none-match last-event-id traceparent tracestate ' +
  'mcp-method mcp-name mcp-protocol-version mcp-session-id a2a-extensions a2a-version x-a2a-extensions';
const EXPOSED =
  'www-authenticate, retry-after, etag, mcp-protocol-version, mcp-session-id, a2a-extensions, a2a-version, x-a2a-extensions';

export const OPEN_CORS: Readonly<Record<string, string>> = Object.freeze({
  'access-control-allow-origin': '*',
  'access-control-expose-headers': EXPOSED,
});

/** What browsers are told. Cookies are never allowed: a page must hold the credentials that it sends. */
export class Cors {
  readonly #origins: ReadonlyMap<string, Record<string, string>>;
  readonly #requestHeaders: readonly string[];

  constructor(allowedOrigins: readonly string[], credentialHeaders: readonly string[]) {
    this.#origins = new Map(
      allowedOrigins.map((origin) => [
        origin,
        Object.freeze({ ...OPEN_CORS, 'access-control-allow-origin': origin, vary: 'Origin' }),
      ]),
    );
    this.#requestHeaders = [...new Set([...REQUEST_HEADERS.split(' '), ...credentialHeaders])];
  }

  /** `undefined` for an origin that is not listed. */
  headersFor(origin: string): Record<string, string> | undefined {
    return this.#origins.get(origin) ?? this.#origins.get('*');
  }

  preflight(request: HttpRequest, cors: Record<string, string> | undefined): HttpResponse {
    // A tool names its own Mcp-Param-* headers, and CORS has no wildcard for a prefix.
    const asked = request.header('access-control-request-headers')?.toLowerCase().split(',') ?? [];
    const params = asked.map((name) => name.trim()).filter((name) => /^mcp-param-[\w!#$%&'*+.^`|~-]+$/.test(name));
    const headers = {
      ...cors,
      'access-control-allow-methods': 'GET, HEAD, POST, DELETE',
      'access-control-allow-headers': [...this.#requestHeaders, ...params].join(', '),
      'access-control-max-age': '7200',
      vary: 'Origin, Access-Control-Request-Headers',
    };
    return { status: 204, headers };
  }
}
