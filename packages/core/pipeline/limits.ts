import type { Caller } from '../caller.js';
import type { NamedRateLimit } from '../catalog/handler.js';
import { Refusal } from '../errors.js';
import type { Hook } from '../hooks.js';
import type { RateLimiter, RateLimiters } from '../ports.js';
import { limitKey } from './workload.js';

function refuseIfWaiting(waitMs: number): void {
  if (waitMs === 0) return;
  const message = `Too many requests. Try again in ${Math.ceil(waitMs / 1000)} s.`;
  throw new Refusal('rate_limited', message, { retryAfterMs: waitMs });
}

/** The app's rate limits, each counted by a limiter that is made at its first use. */
export class RateLimits {
  readonly #limiters = new Map<string, RateLimiter>();

  constructor(private readonly create: RateLimiters) {}

  /** Rejects with `rate_limited`. */
  async consume(limit: NamedRateLimit, caller: Caller, hook?: Hook): Promise<void> {
    let limiter = this.#limiters.get(limit.name);
    if (!limiter) this.#limiters.set(limit.name, (limiter = this.create(limit.name, limit.requestsPerMinute)));
    const { principal, address } = caller;
    const key = limit.key ? await limit.key({ ...hook, principal, address }) : limitKey(caller);
    refuseIfWaiting(await limiter.consume(typeof key === 'string' ? key : limitKey(caller)));
  }
}
