import { signedIn, type PrincipalInit } from '../core/caller.js';
import { digest } from '../core/digest.js';
import { isRecord, type MaybePromise } from '../core/json.js';
import { bearerToken, type Authenticator, type Identity } from './authenticator.js';
import { badOption, checkCacheMs, checkHeaderName, isUnset, Mistakes } from './checks.js';
import { misconfigured } from './misconfigured.js';

type Verify = (key: string) => MaybePromise<Identity | null | undefined>;

export type ApiKeyOptions = {
  /** Default: `X-API-Key`. In `Authorization`, the key follows `Bearer `. */
  header?: string;
  /** For the cards. */
  description?: string;
  /** Needed only to tell apart two authenticators that read one header. Default: the header, in lower case. */
  name?: string;
} & (
  | { /** Each secret, with whom it stands for. */ keys: Readonly<Record<string, Identity>>; verify?: never }
  | {
      /** Looks a key up. `undefined` refuses it. */
      verify: Verify;
      /** How long an answer of `verify` is reused. Default: 0. */
      cacheMs?: number;
      keys?: never;
    }
);

const FIXED_KEYS_CACHE_MS = 3_600_000;

/**
 * Signs callers in by a secret in a header.
 *
 * @example
 * apiKey({ header: 'X-API-Key', keys: { [secret]: { id: 'reports', scopes: ['billing:read'] } } });
 */
export function apiKey(options: ApiKeyOptions): Authenticator {
  const { header = 'X-API-Key', description, keys, verify } = options ?? {};
  const mistakes = new Mistakes();
  mistakes.onlyKnown('apiKey', options, ['header', 'description', 'name', 'keys', 'verify', 'cacheMs']);
  mistakes.attempt(() => checkHeaderName('apiKey({ header })', header));
  if (keys ? verify : typeof verify !== 'function')
    mistakes.add('apiKey()', 'give either `keys` or a `verify` function.');
  const cacheMs = options?.verify ? options.cacheMs : FIXED_KEYS_CACHE_MS;
  mistakes.attempt(() => checkCacheMs('apiKey({ cacheMs })', cacheMs));
  const find = keys ? finderOf(keys, mistakes) : verify;
  if (mistakes.found.length > 0) return misconfigured(mistakes.found);
  const isBearer = header.toLowerCase() === 'authorization';

  return {
    name: options.name ?? header.toLowerCase(),
    scheme: { type: 'apiKey', header, ...(description !== undefined && { description }) },
    cacheMs,
    authenticate: ({ credentials }) => find((isBearer && bearerToken(credentials)) || credentials),
  };
}

/** Keys are looked up by their digest, so the time a lookup takes tells nothing of a key's characters. */
function finderOf(keys: Readonly<Record<string, Identity>>, mistakes: Mistakes): Verify {
  const where = 'apiKey({ keys })';
  const entries = isRecord(keys) ? Object.entries(keys) : [];
  if (entries.length === 0) mistakes.add(where, "list at least one key, as in { [secret]: { id: 'reports' } }.");
  const identities = new Map<string, Identity>();
  const take = (key: string, identity: Identity): void => {
    checkPrincipal(where, identity);
    const whose = `the key of "${identity.id}"`;
    if (isUnset(key)) badOption(where, `${whose} is empty or "undefined". Is its environment variable set?`);
    // A secret read from a file often ends in a line break, which no header can carry.
    const secret = key.trim();
    if (!/^[ -~]+$/.test(secret)) badOption(where, `${whose} cannot be sent in a header. Use printable ASCII.`);
    if (identities.has(digest(secret))) badOption(where, `${whose} is listed twice. Give each caller its own.`);
    identities.set(digest(secret), identity);
  };
  for (const [key, identity] of entries) mistakes.attempt(() => take(key, identity));
  return (key) => identities.get(digest(key));
}

function checkPrincipal(where: string, principal: PrincipalInit): void {
  try {
    signedIn(where, principal);
  } catch {
    badOption(where, "each key needs a principal, as in { [secret]: { id: 'reports', scopes: ['read'] } }.");
  }
}
