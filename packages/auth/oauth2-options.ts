import type { PrincipalInit } from '../core/caller.js';
import { isRecord, type MaybePromise } from '../core/json.js';
import { checkCacheMs, isScope, isUnset, Mistakes, secureUrl, type BadOption } from './checks.js';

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

const NAMES: readonly (keyof OAuth2Options)[] = [
  'issuer',
  'scopes',
  'initialScopes',
  'audience',
  'jwksUrl',
  'authorizationUrl',
  'tokenUrl',
  'algorithms',
  'introspection',
  'principal',
  'cacheMs',
  'name',
];

export function oauth2Mistakes(options: Partial<OAuth2Options> = {}): readonly BadOption[] {
  const { issuer, scopes = {}, initialScopes = [], audience, algorithms = ALGORITHMS, introspection } = options;
  const mistakes = new Mistakes();
  mistakes.onlyKnown('oauth2', options, NAMES);
  const url = mistakes.attempt(() => secureUrl(at('issuer'), issuer));
  if (url && (url.search || /\s/.test(issuer!))) {
    mistakes.add(at('issuer'), "write it exactly as the tokens' `iss` claim has it: no query, no spaces.");
  }
  for (const option of ['jwksUrl', 'authorizationUrl', 'tokenUrl'] as const) {
    if (options[option] !== undefined) mistakes.attempt(() => secureUrl(at(option), options[option]));
  }
  if (!isRecord(scopes) || !Object.keys(scopes).every(isScope)) {
    mistakes.add(at('scopes'), "write { 'billing:read': 'Read invoices' }. A scope has no spaces or quotes.");
  } else if (!Array.isArray(initialScopes) || !initialScopes.every((scope: string) => Object.hasOwn(scopes, scope))) {
    mistakes.add(at('initialScopes'), 'list only scopes that `scopes` describes.');
  }
  const audiences = [audience].flat();
  if (audience !== undefined && (audiences.length === 0 || audiences.some(isUnset))) {
    mistakes.add(at('audience'), 'it is empty. Is its environment variable set?');
  }
  const allowed = [algorithms].flat();
  if (allowed.length === 0 || !allowed.every((algorithm) => ALGORITHMS.includes(algorithm))) {
    mistakes.add(at('algorithms'), `choose from ${ALGORITHMS.join(', ')}.`);
  }
  if (introspection && (isUnset(introspection.clientId) || isUnset(introspection.clientSecret))) {
    mistakes.add(at('introspection'), 'give `clientId` and `clientSecret`. Are their environment variables set?');
  }
  if (introspection?.url !== undefined)
    mistakes.attempt(() => secureUrl(at('introspection: { url }'), introspection.url));
  if (options.principal !== undefined && typeof options.principal !== 'function') {
    mistakes.add(at('principal'), 'write a function from the claims to a principal.');
  }
  mistakes.attempt(() => checkCacheMs(at('cacheMs'), options.cacheMs));
  return mistakes.found;
}
