import { RateLimiterPostgres } from 'rate-limiter-flexible';
import type { Logger } from '../core/logger.js';
import type { RateLimiters } from '../core/ports.js';
import type { Outcome, Value } from './driver.js';
import type { PostgresDriver } from './postgres.js';
import { LIMITER_TIMEOUT_MS, sharedLimiters } from './shared-limiters.js';

export function postgresLimiters(driver: PostgresDriver, app: string, logger: Logger): RateLimiters {
  // Through the driver, for its schema and time-outs, and because PgBouncer may not know named statements.
  const storeClient = {
    async query({
      text,
      values,
    }: {
      text: string;
      values: Value[];
    }): Promise<Pick<Outcome, 'rows'> & { rowCount: number }> {
      const rows = await driver.read({ sql: text, parameters: values }, LIMITER_TIMEOUT_MS);
      return { rows, rowCount: rows.length };
    },
  };
  return sharedLimiters(
    app,
    logger,
    (options) =>
      new RateLimiterPostgres({
        ...options,
        storeClient,
        storeType: 'client',
        tableName: 'placard_rate_limits',
        tableCreated: true,
      }),
  );
}
