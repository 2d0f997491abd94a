import { setTimeout as delay } from 'node:timers/promises';
import type { Authenticator, AuthOption, AuthScheme } from './authenticator.js';
import { badOption, checkCacheMs, checkHeaderName, isUnset } from './checks.js';
import { OAuth2 } from './oauth2.js';

const DESCRIBE_WAIT_MS = 1500;

/** The option as a checked list, which is empty when nobody signs in. */
export function authenticatorsOf(auth: AuthOption | undefined): readonly Authenticator[] {
  if (auth === undefined || auth === 'none') return [];
  const authenticators = [auth].flat();
  if (authenticators.length === 0) {
    badOption('auth', "the list is empty. Add oauth2() or apiKey(), or write auth: 'none' to serve everybody.");
  }
  authenticators.forEach(checkAuthenticator);
  const sources = authenticators.map(sourceOf);
  const twice = sources.find((source, index) => sources.indexOf(source) !== index);
  if (twice) badOption('auth', `${twice} is listed twice. Give each a \`name\`, so that their callers stay apart.`);
  if (authenticators.filter((each) => each instanceof OAuth2 && each.introspects).length > 1) {
    badOption('auth', 'only one oauth2() may have `introspection`, or one issuer would be sent the tokens of another.');
  }
  return authenticators;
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
