import {
  bearerToken,
  type Authenticator,
  type AuthRequest,
  type Identity,
  type OAuth2Scheme,
} from './authenticator.js';
import { checkClaims, identityOf } from './claims.js';
import { introspect } from './introspection.js';
import { Issuer } from './issuer.js';
import type { jwtVerifier } from './jwt.js';
import { misconfigured } from './misconfigured.js';
import { oauth2Mistakes, type OAuth2Options } from './oauth2-options.js';

/**
 * Signs callers in by an OAuth 2 access token.
 *
 * @example
 * oauth2({ issuer: 'https://auth.example.com', scopes: { 'billing:read': 'Read invoices' } });
 */
export function oauth2(options: OAuth2Options): Authenticator {
  const mistakes = oauth2Mistakes(options);
  return mistakes.length > 0 ? misconfigured(mistakes) : new OAuth2(options);
}

/** Whether an `Authorization` header holds three base64url parts, of which the first opens a JSON object. */
export function isJwt(authorization: string): boolean {
  return /^ey[\w-]+\.[\w-]+\.[\w-]*$/.test(bearerToken(authorization) ?? '');
}

export class OAuth2 implements Authenticator {
  readonly name: string;
  readonly scheme: OAuth2Scheme;
  readonly cacheMs: number;
  readonly introspects: boolean;
  /** Whether the audience is the endpoint's own URL. */
  readonly needsResource: boolean;
  // Private, so that logging an authenticator shows no client secret.
  readonly #options: OAuth2Options;
  readonly #issuer: Issuer;
  #verifyJwt: Promise<ReturnType<typeof jwtVerifier>> | undefined;

  constructor(options: OAuth2Options) {
    const { issuer, authorizationUrl, tokenUrl, scopes = {}, initialScopes = Object.keys(scopes) } = options;
    this.name = options.name ?? issuer;
    this.scheme = { type: 'oauth2', issuer, authorizationUrl, tokenUrl, scopes, initialScopes };
    this.cacheMs = options.cacheMs ?? 60_000;
    this.introspects = Boolean(options.introspection);
    this.needsResource = options.audience === undefined;
    this.#options = options;
    this.#issuer = new Issuer(issuer);
  }

  // A property, so that `{ ...oauth2(options) }` keeps it.
  readonly authenticate = async ({ credentials, resource }: AuthRequest): Promise<Identity | undefined> => {
    const { issuer, audience = resource, introspection, principal } = this.#options;
    const token = bearerToken(credentials);
    if (token === undefined || audience === undefined) return undefined;
    const claims = isJwt(credentials)
      ? await (
          await this.#jwtVerifier()
        )(token)
      : introspection && (await introspect(token, this.#issuer, introspection));
    if (!claims) return undefined;
    checkClaims(claims, issuer, [audience].flat());
    return identityOf(claims, principal);
  };

  /** The scheme, with the URLs that the issuer's metadata adds. It never rejects. */
  async describe(): Promise<OAuth2Scheme> {
    const find = (name: 'authorization_endpoint' | 'token_endpoint'): Promise<string | undefined> =>
      this.#issuer.endpoint(name).catch(() => undefined);
    const [authorizationUrl, tokenUrl] = await Promise.all([
      this.scheme.authorizationUrl ?? find('authorization_endpoint'),
      this.scheme.tokenUrl ?? find('token_endpoint'),
    ]);
    return { ...this.scheme, authorizationUrl, tokenUrl };
  }

  #jwtVerifier(): Promise<ReturnType<typeof jwtVerifier>> {
    return (this.#verifyJwt ??= import('./jwt.js').then((jwt) => jwt.jwtVerifier(this.#options, this.#issuer)));
  }
}
