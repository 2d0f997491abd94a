import { LRUCache } from 'lru-cache';
import { signedIn, type Caller } from '../core/caller.js';
import { PublicError } from '../core/errors.js';
import type { MaybePromise } from '../core/json.js';
import type { Logger } from '../core/logger.js';
import type { HttpRequest } from '../http/types.js';
import { sourceOf } from './auth-option.js';
import { headerOf, type Authenticator } from './authenticator.js';
import { digest } from './digest.js';
import type { Lockouts } from './lockouts.js';
import { isJwt, OAuth2 } from './oauth2.js';
import type { HttpTransport, Visit } from './visit.js';

const REMEMBERED_CREDENTIALS = 10_000;
const LOG_EVERY_MS = 10_000;

export type Denial =
  | { readonly denied: 'missing' | 'unavailable' }
  | { readonly denied: 'invalid'; readonly reason: string }
  | { readonly denied: 'locked'; readonly waitMs: number };

interface Proof {
  readonly caller: Caller;
  /** After this the credentials are checked again, but still pass a lockout. */
  readonly freshUntil: number;
}

interface Attempt {
  readonly request: HttpRequest;
  readonly visit: Visit;
  readonly transport: HttpTransport;
  readonly resource: string | undefined;
}

/** Turns credentials into a caller, remembering the good and counting the bad. */
export class SignIn {
  readonly #authenticators: readonly Authenticator[];
  readonly #headers: readonly string[];
  readonly #proofs = new LRUCache<string, Proof>({ max: REMEMBERED_CREDENTIALS });
  readonly #pending = new Map<string, Promise<Caller | Denial>>();
  #quietUntil = 0;

  constructor(
    authenticators: readonly Authenticator[],
    private readonly lockouts: Lockouts,
    private readonly logger: Logger,
  ) {
    // A key that is sent as a bearer token must be recognised before an issuer is asked about it.
    const isBearerKey = (each: Authenticator): number =>
      Number(each.scheme.type !== 'oauth2' && headerOf(each) === 'authorization');
    this.#authenticators = authenticators.toSorted((a, b) => isBearerKey(b) - isBearerKey(a));
    this.#headers = [...new Set(authenticators.map(headerOf))];
  }

  identify(
    request: HttpRequest,
    visit: Visit,
    transport: HttpTransport,
    resource: string | undefined,
  ): MaybePromise<Caller | Denial> {
    let credentials = '';
    for (const header of this.#headers) credentials += `\n${request.header(header) ?? ''}`;
    if (credentials.length === this.#headers.length) return { denied: 'missing' };

    const key = digest(`${transport} ${resource} ${visit.address} ${visit.local}${credentials}`);
    const proof = this.#proofs.get(key);
    if (proof && Date.now() < proof.freshUntil) return proof.caller;

    const attempt = { request, visit, transport, resource };
    // An answer that may not be reused may not be shared either: it can rest on other headers.
    if (!this.#presented(request).every(({ cacheMs }) => cacheMs)) return this.#check(attempt, key, Boolean(proof));
    let pending = this.#pending.get(key);
    if (!pending) {
      pending = this.#check(attempt, key, Boolean(proof)).finally(() => this.#pending.delete(key));
      this.#pending.set(key, pending);
    }
    return pending;
  }

  #presented(request: HttpRequest): Authenticator[] {
    return this.#authenticators.filter((each) => request.header(headerOf(each)));
  }

  async #check(attempt: Attempt, key: string, proven: boolean): Promise<Caller | Denial> {
    const { request, visit } = attempt;
    let denial: Denial = { denied: 'invalid', reason: 'The credentials are not valid here' };
    let cacheMs = Infinity;

    for (const authenticator of this.#presented(request)) {
      // Nobody guesses a signature, so a neighbour's guessing need not keep a new JWT out.
      const exempt = proven || (authenticator instanceof OAuth2 && isJwt(request.header('authorization')!));
      const barred = (): boolean => !exempt && this.lockouts.waitMs(visit.address) > 0;
      const answer = barred() ? undefined : await this.#ask(authenticator, attempt);
      cacheMs = Math.min(cacheMs, authenticator.cacheMs ?? 0);
      // Asked again, or guesses sent all at once would each be answered before the first was counted.
      if (answer === undefined || barred()) continue;
      if (!('denied' in answer)) {
        const freshUntil = Math.min(Date.now() + cacheMs, answer.expiresAt ?? Infinity);
        this.#proofs.set(key, { caller: answer, freshUntil: denial.denied === 'unavailable' ? 0 : freshUntil });
        return answer;
      }
      if (denial.denied !== 'unavailable') denial = answer;
    }

    // Credentials that were good are no guess. Their holder needs the 401 that tells it to renew them.
    if (proven) {
      if (denial.denied !== 'unavailable') this.#proofs.delete(key);
      return denial;
    }
    // While an issuer is down its callers are not at fault, unless the request also holds a guess of another kind.
    if (denial.denied === 'unavailable' && this.#presented(request).every(isOAuth2)) return denial;
    if (denial.denied === 'unavailable' && this.#presented(request).length === 1) return denial;
    const waitMs = await this.lockouts.fail(visit.address);
    return waitMs > 0 ? { denied: 'locked', waitMs } : denial;
  }

  async #ask(authenticator: Authenticator, attempt: Attempt): Promise<Caller | Denial | undefined> {
    const { request, visit, transport, resource } = attempt;
    const { address, local } = visit;
    try {
      const identity = await authenticator.authenticate({
        credentials: request.header(headerOf(authenticator))!,
        resource,
        address,
        header: (name) => request.header(name.toLowerCase()),
      });
      if (!identity || typeof identity.id !== 'string' || identity.id === '') return undefined;
      const { expiresAt } = identity;
      if (expiresAt !== undefined && !(expiresAt > Date.now())) throw new PublicError('The credentials have expired');
      return Object.freeze({
        ...signedIn(sourceOf(authenticator), identity),
        transport,
        canStepUp: isOAuth2(authenticator),
        local,
        ...(address !== undefined && { address }),
        ...(expiresAt !== undefined && { expiresAt }),
      });
    } catch (error) {
      if (error instanceof PublicError) return { denied: 'invalid', reason: error.message };
      this.#report(authenticator, error, request.header(headerOf(authenticator))!);
      return { denied: 'unavailable' };
    }
  }

  #report(authenticator: Authenticator, error: unknown, credentials: string): void {
    if (Date.now() < this.#quietUntil) return;
    this.#quietUntil = Date.now() + LOG_EVERY_MS;
    // Only the messages are kept, less the secret: a driver's error may hold the query that it was given.
    const messages: string[] = [];
    for (let fault = error; fault instanceof Error && messages.length < 5; fault = fault.cause) {
      messages.push(fault.message);
    }
    const reason = messages.join(': ').replaceAll(credentials.split(' ').at(-1)!, '[secret]');
    this.logger.error({ authenticator: sourceOf(authenticator), reason }, 'Could not check credentials');
  }
}

function isOAuth2({ scheme }: Authenticator): boolean {
  return scheme.type === 'oauth2';
}
