import { setTimeout as delay } from 'node:timers/promises';
import type { Authenticator, AuthOption, AuthScheme } from './authenticator.js';
import { badOption, checkCacheMs, checkHeaderName, isUnset, type Mistakes } from './checks.js';
import { mistakesIn } from './misconfigured.js';
import { OAuth2 } from './oauth2.js';

const DESCRIBE_WAIT_MS = 1500;

/** The option as a list, which is empty when nobody signs in. */
export function authenticatorsOf(auth: AuthOption | undefined): readonly Authenticator[] {
  return auth === undefined || auth === 'none' ? [] : [auth].flat();
}

export function checkAuth(auth: AuthOption | undefined, mistakes: Mistakes): void {
  if (Array.isArray(auth) && auth.length === 0) {
    mistakes.add('auth', "the list is empty. Add oauth2() or apiKey(), or write auth: 'none' to serve everybody.");
  }
  const sound = authenticatorsOf(auth).filter((each) => {
    const before = mistakes.found.length;
    mistakes.found.push(...mistakesIn(each));
    mistakes.attempt(() => checkAuthenticator(each));
    return mistakes.found.length === before;
  });
  const sources = sound.map(sourceOf);
  const twice = sources.find((source, index) => sources.indexOf(source) !== index);
  if (twice) mistakes.add('auth', `${twice} is listed twice. Give each a \`name\`, so that their callers stay apart.`);
  if (sound.filter((each) => each instanceof OAuth2 && each.introspects).length > 1) {
    mistakes.add(
      'auth',
      'only one oauth2() may have `introspection`, or one issuer would be sent the tokens of another.',
    );
  }
}

/** Who vouches for an authenticator's callers. */
export function sourceOf({ scheme, name }: Authenticator): string {
  const issuer = scheme.type === 'oauth2' && scheme.issuer !== name ? ` of ${scheme.issuer}` : '';
  return `${scheme.type}:${name}${issuer}`;
}

function checkAuthenticator(authenticator: Authenticator): void {
  const { name, scheme, cacheMs }: Partial<Authenticator> = authenticator ?? {};
  if (isUnset(name) || typeof authenticator.authenticate !== 'function' || !scheme) {
    badOption(
      'auth',
      "write 'none', oauth2(…), apiKey(…), an object with `name`, `scheme` and `authenticate`, or a list.",
    );
  }
  if (scheme.type !== 'oauth2') checkHeaderName(`The scheme.header of the authenticator "${name}"`, scheme.header);
  checkCacheMs(`The cacheMs of the authenticator "${name}"`, cacheMs);
}

/** The schemes for the cards. An issuer that is slow or down leaves its URLs out; a later call asks it again. */
export async function describeAuth(auth: AuthOption | undefined): Promise<AuthScheme[]> {
  return Promise.all(
    authenticatorsOf(auth).map(async (each) =>
      each instanceof OAuth2
        ? Promise.race([each.describe(), delay(DESCRIBE_WAIT_MS, each.scheme, { ref: false })])
        : each.scheme,
    ),
  );
}
