import type { PrincipalInit } from '../core/caller.js';
import type { MaybePromise } from '../core/json.js';

export interface OAuth2Scheme {
  readonly type: 'oauth2';
  readonly issuer: string;
  readonly authorizationUrl?: string;
  readonly tokenUrl?: string;
  /** Each scope, with its description. */
  readonly scopes: Readonly<Record<string, string>>;
  /** What a client should ask for at first. */
  readonly initialScopes: readonly string[];
}

export interface HeaderScheme<Type extends string> {
  readonly type: Type;
  /** The header that carries the credentials. */
  readonly header: string;
  readonly description?: string;
}

/** How to sign in, as the cards tell it. It holds no secret. */
export type AuthScheme = OAuth2Scheme | HeaderScheme<'apiKey'> | HeaderScheme<'custom'>;

/** What an authenticator is told of a request. */
export interface AuthRequest {
  /** The value of the scheme's header. Never empty. */
  readonly credentials: string;
  /** The public URL of the endpoint, or `undefined` when the app's options do not settle it. */
  readonly resource: string | undefined;
  /** The client's address, if known. */
  readonly address: string | undefined;
  readonly header: (name: string) => string | undefined;
}

/** Who signed in. `expiresAt` is when the credentials end, in epoch milliseconds. */
export type Identity = PrincipalInit & { readonly expiresAt?: number };

/**
 * One way to sign in over HTTP.
 *
 * @example
 * const session: Authenticator = {
 *   name: 'session',
 *   scheme: { type: 'custom', header: 'X-Session' },
 *   authenticate: ({ credentials }) => sessions.get(credentials),
 * };
 */
export interface Authenticator {
  /** Keeps this authenticator's callers apart from any other's. Stored tasks belong to it, so keep it stable. */
  readonly name: string;
  readonly scheme: AuthScheme;
  /** How long an answer may be reused for the same credentials from the same address. Default: 0. */
  readonly cacheMs?: number;
  /**
   * Called when the scheme's header is present. Return `undefined`, or throw a `PublicError` that says why, to
   * refuse (401). Any other error means that the check could not be made (503).
   */
  authenticate(request: AuthRequest): MaybePromise<Identity | null | undefined>;
}

/** The app's `auth` option. `'none'` serves everybody as the anonymous caller. */
export type AuthOption = Authenticator | readonly Authenticator[] | 'none';

/** In lower case. */
export function headerOf({ scheme }: Authenticator): string {
  return scheme.type === 'oauth2' ? 'authorization' : scheme.header.toLowerCase();
}

export function bearerToken(authorization: string): string | undefined {
  return /^Bearer +(\S+)$/i.exec(authorization)?.[1];
}
