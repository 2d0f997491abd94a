import { jsonResponse, type HttpResponse } from '../http/types.js';
import type { Authenticator } from './authenticator.js';
import { isScope } from './checks.js';
import { baseOf, ENDPOINTS, type HttpTransport, type Visit } from './visit.js';

const METADATA_PATH = '/.well-known/oauth-protected-resource';

/** Tells clients how to sign in: the challenges of RFC 6750 and the metadata of RFC 9728. */
export class Discovery {
  readonly #issuers: readonly string[];
  readonly #initialScopes: readonly string[];
  readonly #otherChallenges: readonly string[];

  constructor(authenticators: readonly Authenticator[]) {
    const schemes = authenticators.map(({ scheme }) => scheme);
    const oauth = schemes.filter((scheme) => scheme.type === 'oauth2');
    this.#issuers = [...new Set(oauth.map(({ issuer }) => issuer))];
    // Clients go to the first issuer, which may refuse another's scopes. A refresh token is no need of ours.
    this.#initialScopes = oauth[0]?.initialScopes.filter((scope) => scope !== 'offline_access') ?? [];
    this.#otherChallenges = schemes.flatMap((scheme) =>
      scheme.type === 'oauth2' ? [] : `${scheme.type === 'apiKey' ? 'ApiKey' : 'Custom'} header="${scheme.header}"`,
    );
  }

  /** For a 401. Bearer comes first, since the official clients read no further. */
  signIn(visit: Visit, transport: HttpTransport, invalid: boolean): string {
    const bearer = this.#bearer(visit, transport, invalid ? 'invalid_token' : undefined, this.#initialScopes);
    return [bearer ?? [], this.#otherChallenges].flat().join(', ');
  }

  stepUp(visit: Visit, transport: HttpTransport, scopes: readonly string[]): string | undefined {
    return this.#bearer(visit, transport, 'insufficient_scope', scopes);
  }

  #bearer(
    visit: Visit,
    transport: HttpTransport,
    error: string | undefined,
    scopes: readonly string[],
  ): string | undefined {
    if (this.#issuers.length === 0) return undefined;
    const scope = scopes.filter(isScope).join(' ');
    // Below the base URL, the one place that reaches the app however it is mounted or proxied.
    const metadata = baseOf(visit, transport) + METADATA_PATH + ENDPOINTS[transport];
    const params = [error && `error="${error}"`, scope && `scope="${scope}"`, `resource_metadata="${metadata}"`];
    return `Bearer ${params.filter(Boolean).join(', ')}`;
  }

  metadata(path: string, visit: Visit): HttpResponse | undefined {
    if (this.#issuers.length === 0 || !path.startsWith(METADATA_PATH)) return undefined;
    const suffix = path.slice(METADATA_PATH.length).replace(/\/$/, '');
    const transport = suffix.endsWith(ENDPOINTS.a2a) && suffix !== pathOf(visit.baseUrl) ? 'a2a' : 'http';
    const base = baseOf(visit, transport);
    const endpoint = ENDPOINTS[transport];
    if (!['', endpoint, pathOf(base), pathOf(base) + endpoint].includes(suffix)) return undefined;
    const document = {
      resource: base + endpoint,
      authorization_servers: this.#issuers,
      ...(this.#initialScopes.length > 0 && { scopes_supported: this.#initialScopes }),
      bearer_methods_supported: ['header'],
    };
    return jsonResponse(200, document, { ...visit.headers, 'cache-control': 'max-age=300' });
  }
}

function pathOf(baseUrl: string): string {
  return new URL(baseUrl).pathname.replace(/\/$/, '');
}
