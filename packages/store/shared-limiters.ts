import type { IRateLimiterStoreOptions, RateLimiterAbstract } from 'rate-limiter-flexible';
import type { Logger } from '../core/logger.js';
import type { RateLimiter, RateLimiters } from '../core/ports.js';
import { memoryRateLimiters, toRateLimiter } from '../core/rate-limiter.js';
import { toKey } from './keys.js';
import { reasonOf } from './store-error.js';

/** After a failure the database is left alone for this long, so that requests do not each wait for a time-out. */
const REST_MS = 2000;

/** Limits that all processes count together, and that each counts alone while the database is away. */
export function sharedLimiters(
  app: string,
  logger: Logger,
  create: (options: Omit<IRateLimiterStoreOptions, 'storeClient'>) => RateLimiterAbstract,
): RateLimiters {
  let restUntil = 0;
  return (name, requestsPerMinute) => {
    const shared = toRateLimiter(
      create({
        points: requestsPerMinute,
        duration: 60,
        keyPrefix: 'placard:limit',
        // A caller past its limit is refused from memory until the minute ends, so a flood does not reach the database.
        inMemoryBlockOnConsumed: Math.floor(requestsPerMinute) + 1,
      }),
    );
    const local = memoryRateLimiters(name, requestsPerMinute);
    const ask = async (method: keyof RateLimiter, key: string): Promise<number> => {
      if (restUntil > 0) {
        if (performance.now() < restUntil) return local[method](key);
        restUntil = performance.now() + REST_MS;
      }
      try {
        const waitMs = await shared[method](toKey(JSON.stringify([app, name, key])));
        if (restUntil > 0) logger.info({}, 'Rate limits are shared again');
        restUntil = 0;
        return waitMs;
      } catch (error) {
        if (restUntil === 0) logger.warn({ reason: reasonOf(error) }, 'Rate limits are counted per process for now');
        restUntil = performance.now() + REST_MS;
        return local[method](key);
      }
    };
    return { consume: (key) => ask('consume', key), peek: (key) => ask('peek', key) };
  };
}
