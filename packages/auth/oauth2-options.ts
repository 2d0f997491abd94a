import type { PrincipalInit } from '../core/caller.js';
import { isRecord, type MaybePromise } from '../core/json.js';
import { badOption, checkCacheMs, isScope, isUnset, secureUrl } from './checks.js';

/** The claims of a verified token. */
export type Claims = Readonly<Record<string, unknown>>;

export interface OAuth2Options {
  /** Exactly as the tokens' `iss` claim has it. */
  issuer: string;
  /** Each scope, with its description for the cards. */
  scopes?: Readonly<Record<string, string>>;
  /** What clients ask for at first; they step up for the rest. Default: all of `scopes`. */
  initialScopes?: readonly string[];
  /** A token must name one of these. Default: the public URL of the endpoint that is called. */
  audience?: string | readonly string[];
  /** Default: from the issuer's metadata. */
  jwksUrl?: string;
  /** For the cards. Default: from the issuer's metadata. */
  authorizationUrl?: string;
  /** For the cards. Default: from the issuer's metadata. */
  tokenUrl?: string;
  /** Default: every public-key algorithm. */
  algorithms?: readonly string[];
  /** This server's credentials at the issuer. With them, tokens that are not JWTs are checked there. */
  introspection?: { clientId: string; clientSecret: string; url?: string };
  /** Maps the provider's claims. What it leaves out keeps its default; `undefined` refuses the caller. */
  principal?: (claims: Claims) => MaybePromise<Partial<PrincipalInit> | null | undefined>;
  /** How long a verified token is trusted without a new check, and never past its expiry. Default: 60,000. */
  cacheMs?: number;
  /** Needed only to tell apart two authenticators of one issuer. Default: the issuer. */
  name?: string;
}

export const ALGORITHMS: readonly string[] = [
  ...['RS', 'PS', 'ES'].flatMap((family) => [256, 384, 512].map((bits) => `${family}${bits}`)),
  'EdDSA',
  'Ed25519',
];

const at = (option: string): string => `oauth2({ ${option} })`;

export function checkOAuth2Options(options: OAuth2Options): void {
  const { issuer, scopes = {}, initialScopes = [], audience, algorithms = ALGORITHMS, introspection } = options;
  if (secureUrl(at('issuer'), issuer).search || typeof issuer !== 'string' || /\s/.test(issuer)) {
    badOption(at('issuer'), "write it as a string, exactly as the tokens' `iss` claim has it: no query, no spaces.");
  }
  for (const option of ['jwksUrl', 'authorizationUrl', 'tokenUrl'] as const) {
    if (options[option] !== undefined) secureUrl(at(option), options[option]);
  }
  if (!isRecord(scopes) || !Object.keys(scopes).every(isScope)) {
    badOption(at('scopes'), "write { 'billing:read': 'Read invoices' }. A scope has no spaces or quotes.");
  }
  if (!Array.isArray(initialScopes) || !initialScopes.every((scope: string) => Object.hasOwn(scopes, scope))) {
    badOption(at('initialScopes'), 'list only scopes that `scopes` describes.');
  }
  const audiences = [audience].flat();
  if (audience !== undefined && (audiences.length === 0 || audiences.some(isUnset))) {
    badOption(at('audience'), 'it is empty. Is its environment variable set?');
  }
  if (algorithms.length === 0 || ![algorithms].flat().every((algorithm) => ALGORITHMS.includes(algorithm))) {
    badOption(at('algorithms'), `choose from ${ALGORITHMS.join(', ')}.`);
  }
  if (introspection && (isUnset(introspection.clientId) || isUnset(introspection.clientSecret))) {
    badOption(at('introspection'), 'give `clientId` and `clientSecret`. Are their environment variables set?');
  }
  if (introspection?.url !== undefined) secureUrl(at('introspection: { url }'), introspection.url);
  checkCacheMs(at('cacheMs'), options.cacheMs);
}
