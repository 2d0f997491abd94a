import { signedIn, type Caller } from '../core/caller.js';
import { PublicError } from '../core/errors.js';
import type { MaybePromise } from '../core/json.js';
import type { Logger } from '../core/logger.js';
import type { HttpRequest } from '../http/types.js';
import { sourceOf } from './auth-option.js';
import { headerOf, type Authenticator } from './authenticator.js';
import type { HttpTransport, Visit } from './visit.js';

const TIMEOUT_MS = 15_000;
const LOG_EVERY_MS = 10_000;

export type Denial =
  | { readonly denied: 'missing' | 'unavailable' }
  | { readonly denied: 'invalid'; readonly reason: string }
  | { readonly denied: 'locked'; readonly waitMs: number };

export const INVALID: Denial = { denied: 'invalid', reason: 'The credentials are not valid here' };

export interface Attempt {
  readonly request: HttpRequest;
  readonly visit: Visit;
  readonly transport: HttpTransport;
  readonly resource: string | undefined;
}

/** Asks one authenticator. Only an answer with an `id` lets a caller in. */
export class Inquiry {
  readonly #quietUntil = new Map<Authenticator, number>();

  constructor(private readonly logger: Logger) {}

  async ask(authenticator: Authenticator, { request, visit, transport, resource }: Attempt): Promise<Caller | Denial> {
    const { address, local } = visit;
    const credentials = request.header(headerOf(authenticator))!;
    const header = (name: string): string | undefined => request.header(name.toLowerCase());
    try {
      const identity = await inTime(authenticator.authenticate({ credentials, resource, address, header }));
      if (!identity || typeof identity.id !== 'string' || identity.id === '') return INVALID;
      const { expiresAt } = identity;
      if (expiresAt !== undefined && !(expiresAt > Date.now())) throw new PublicError('The credentials have expired');
      return Object.freeze({
        ...signedIn(sourceOf(authenticator), identity),
        transport,
        canStepUp: authenticator.scheme.type === 'oauth2',
        local,
        ...(address !== undefined && { address }),
        ...(expiresAt !== undefined && { expiresAt }),
      });
    } catch (error) {
      if (error instanceof PublicError) return { denied: 'invalid', reason: withoutSecret(error.message, credentials) };
      this.#report(authenticator, error, credentials);
      return { denied: 'unavailable' };
    }
  }

  #report(authenticator: Authenticator, error: unknown, credentials: string): void {
    if (Date.now() < (this.#quietUntil.get(authenticator) ?? 0)) return;
    this.#quietUntil.set(authenticator, Date.now() + LOG_EVERY_MS);
    // Only the messages are kept: a driver's error may hold the query that it was given.
    const messages: string[] = [];
    for (let fault = error; fault instanceof Error && messages.length < 5; fault = fault.cause) {
      messages.push(fault.message);
    }
    const reason = withoutSecret(messages.join(': '), credentials);
    this.logger.error({ authenticator: sourceOf(authenticator), reason }, 'Could not check credentials');
  }
}

/** A value of a few letters is left alone, since it would match ordinary words. */
function withoutSecret(text: string, credentials: string): string {
  const secret = credentials.replace(/^Bearer +/i, '');
  return secret.length < 6 ? text : text.replaceAll(secret, '[secret]');
}

function inTime<T>(answer: MaybePromise<T>): MaybePromise<T> {
  if (!(answer instanceof Promise)) return answer;
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`No answer in ${TIMEOUT_MS} ms`)), TIMEOUT_MS).unref();
    void answer.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
