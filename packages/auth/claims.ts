import { PublicError } from '../core/errors.js';
import { isRecord } from '../core/json.js';
import type { Identity } from './authenticator.js';
import type { Claims, OAuth2Options } from './oauth2-options.js';

/** The rules that hold for a JWT and an introspected token alike. */
export function checkClaims(claims: Claims, issuer: string, audiences: readonly string[]): void {
  const { iss = issuer, aud, exp = 0, cnf } = claims;
  if (iss !== issuer) throw new PublicError('The token is from another issuer');
  if (![aud].flat().some((named) => audiences.includes(named as string))) {
    throw new PublicError(`The token's audience must be ${audiences.join(' or ')}`);
  }
  if (typeof exp !== 'number') throw new PublicError("The token's exp claim is not a number");
  // Taking it without its proof would undo the protection that the issuer gave it.
  if (cnf !== undefined) throw new PublicError('The token is bound to a key, and only bearer tokens are accepted');
}

export async function identityOf(claims: Claims, map: OAuth2Options['principal']): Promise<Identity> {
  // Frozen, because one token's claims serve many requests.
  deepFreeze(claims);
  const mapped = map ? await map(claims) : {};
  if (!isMapping(mapped, map !== undefined)) throw new PublicError('This caller may not use this server');
  // A mapped `id` that is missing must not fall back on `sub`, where it could equal another caller's mapped id.
  const id = 'id' in mapped ? mapped.id : subjectOf(claims);
  if (typeof id !== 'string' || id === '') throw new PublicError('The token does not say who is calling');
  return {
    id,
    tenant: mapped.tenant,
    scopes: 'scopes' in mapped ? (mapped.scopes ?? []) : scopesOf(claims),
    claims: mapped.claims ?? claims,
    expiresAt: typeof claims.exp === 'number' ? claims.exp * 1000 : undefined,
  };
}

/** An object with none of a principal's fields, such as `{ authenticated: false }`, must not let anyone in. */
function isMapping(mapped: unknown, byUser: boolean): mapped is Partial<Identity> {
  return isRecord(mapped) && (!byUser || ['id', 'tenant', 'scopes', 'claims'].some((field) => field in mapped));
}

function subjectOf({ sub, client_id: client }: Claims): unknown {
  // The prefix keeps a client from passing as the user who has the same id.
  return sub ?? (typeof client === 'string' ? `client:${client}` : undefined);
}

/** Providers write `scope` or `scp`, as a list or as one string with spaces. */
function scopesOf({ scope, scp }: Claims): string[] {
  const listed = [scope, scp].flatMap((claim): unknown => (typeof claim === 'string' ? claim.split(' ') : claim));
  return [...new Set(listed.filter((item): item is string => typeof item === 'string' && item !== ''))];
}

function deepFreeze(value: unknown): void {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
}
