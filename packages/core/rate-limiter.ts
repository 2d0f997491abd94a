import type { RateLimiterAbstract, RateLimiterRes } from 'rate-limiter-flexible';
// The package's index loads every driver, which a stdio server would pay for at start-up.
import RateLimiterMemory from 'rate-limiter-flexible/lib/RateLimiterMemory.js';
import type { RateLimiter, RateLimiters } from './ports.js';

const allowed = (): number => 0;

function waitOf(rejection: RateLimiterRes | Error): number {
  if (rejection instanceof Error) throw rejection;
  return Math.max(1, rejection.msBeforeNext);
}

export function toRateLimiter(limiter: RateLimiterAbstract): RateLimiter {
  return {
    consume: (key) => limiter.consume(key).then(allowed, waitOf),
    peek: (key) => limiter.get(key).then((used) => (used && used.remainingPoints <= 0 ? waitOf(used) : 0)),
  };
}

export const memoryRateLimiters: RateLimiters = (_name, requestsPerMinute) =>
  toRateLimiter(new RateLimiterMemory({ points: requestsPerMinute, duration: 60, keyPrefix: '' }));
