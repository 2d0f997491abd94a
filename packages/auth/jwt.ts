import { createRemoteJWKSet, decodeJwt, errors, jwtVerify, type JWTVerifyOptions, type RemoteJWKSet } from 'jose';
import { PublicError } from '../core/errors.js';
import { ISSUER_TIMEOUT_MS, type Issuer } from './issuer.js';
import { ALGORITHMS, type Claims, type OAuth2Options } from './oauth2-options.js';

const KEYS_MAX_AGE_MS = 240_000;
/** Tokens that name unknown keys make us fetch the key set at most this often. */
const KEYS_COOLDOWN_MS = 1000;
/** For `nbf` only: the gate holds every caller to its exact expiry. */
const CLOCK_TOLERANCE_SECONDS = 30;

/** Checks a JWT's signature and times. It resolves to `undefined` for another issuer's token. */
export function jwtVerifier(options: OAuth2Options, issuer: Issuer): (token: string) => Promise<Claims | undefined> {
  const rules: JWTVerifyOptions = {
    issuer: options.issuer,
    algorithms: [options.algorithms ?? ALGORITHMS].flat(),
    requiredClaims: ['exp'],
    clockTolerance: CLOCK_TOLERANCE_SECONDS,
  };
  let keys: RemoteJWKSet | undefined;

  async function findKey(...args: Parameters<RemoteJWKSet>): ReturnType<RemoteJWKSet> {
    const url = options.jwksUrl ?? (await issuer.endpoint('jwks_uri'));
    keys ??= createRemoteJWKSet(new URL(url), {
      cacheMaxAge: KEYS_MAX_AGE_MS,
      cooldownDuration: KEYS_COOLDOWN_MS,
      timeoutDuration: ISSUER_TIMEOUT_MS,
    });
    return keys(...args).catch((cause: unknown) => {
      if (cause instanceof errors.JWKSNoMatchingKey || cause instanceof errors.JWKSMultipleMatchingKeys) throw cause;
      throw new Error(`Could not read the keys at ${url}`, { cause });
    });
  }

  /** During a rotation, a token with no `kid` fits more than one key. */
  async function tryEachKey(token: string, error: unknown): Promise<Claims> {
    if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error;
    for await (const key of error) {
      try {
        return (await jwtVerify(token, key, rules)).payload;
      } catch (fault) {
        if (!(fault instanceof errors.JWSSignatureVerificationFailed)) throw fault;
      }
    }
    throw error;
  }

  return async (token) => {
    try {
      // Unverified, and only to pass: one issuer that is down must not hold up the callers of another.
      if (decodeJwt(token).iss !== options.issuer) return undefined;
      return await jwtVerify(token, findKey, rules).then(
        ({ payload }) => payload,
        (error: unknown) => tryEachKey(token, error),
      );
    } catch (error) {
      throw error instanceof errors.JOSEError ? new PublicError(reasonOf(error)) : error;
    }
  };
}

function reasonOf(error: errors.JOSEError): string {
  if (error instanceof errors.JWTExpired) return 'The token has expired';
  if (error instanceof errors.JWTClaimValidationFailed) return `The token's ${error.claim} claim is missing or wrong`;
  if (error instanceof errors.JOSEAlgNotAllowed) return "The token's algorithm is not accepted";
  return 'The token is malformed, or no key of the issuer signed it';
}
