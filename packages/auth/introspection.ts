import { PublicError } from '../core/errors.js';
import { askIssuer, ISSUER_TIMEOUT_MS, type Issuer } from './issuer.js';
import type { Claims, OAuth2Options } from './oauth2-options.js';

/** Asks the issuer about an opaque token (RFC 7662). */
export async function introspect(
  token: string,
  issuer: Issuer,
  { clientId, clientSecret, url }: NonNullable<OAuth2Options['introspection']>,
): Promise<Claims> {
  const basic = btoa(`${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret)}`);
  const { active, ...claims } = await askIssuer(url ?? (await issuer.endpoint('introspection_endpoint')), {
    method: 'POST',
    headers: { authorization: `Basic ${basic}`, accept: 'application/json' },
    body: new URLSearchParams({ token, token_type_hint: 'access_token' }),
    signal: AbortSignal.timeout(ISSUER_TIMEOUT_MS),
  });
  if (active !== true) throw new PublicError('The token is not active');
  // The hint does not bind the issuer, which also vouches for its refresh tokens.
  for (const kind of [claims.token_type, claims.token_use, claims.typ]) {
    if (typeof kind === 'string' && /refresh|offline|^id(_token)?$|^dpop$/i.test(kind)) {
      throw new PublicError('The token is not a bearer access token');
    }
  }
  return claims;
}
