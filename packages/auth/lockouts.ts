import { LRUCache } from 'lru-cache';
import type { Logger } from '../core/logger.js';
import type { RateLimiter } from '../core/ports.js';
import { networkOf } from './address.js';

/** Counts failed sign-ins. A lock is remembered here, so that a good request never waits for a shared limiter. */
export class Lockouts {
  readonly #until = new LRUCache<string, number>({ max: 10_000 });

  constructor(
    private readonly limiter: RateLimiter,
    private readonly logger: Logger,
  ) {}

  /** The milliseconds for which the address is still locked out, or 0. */
  waitMs(address: string | undefined): number {
    if (this.#until.size === 0) return 0;
    return Math.max(0, (this.#until.get(networkOf(address)) ?? 0) - Date.now());
  }

  /** Counts one failure, and resolves as `waitMs`. */
  async fail(address: string | undefined): Promise<number> {
    const network = networkOf(address);
    try {
      const waitMs = this.waitMs(address) || (await this.limiter.consume(network));
      if (waitMs > 0) this.#until.set(network, Date.now() + waitMs);
      return waitMs;
    } catch (err) {
      this.logger.error({ err }, 'Could not count a failed sign-in');
      return 0;
    }
  }
}
