import type { Pool, PoolClient } from 'pg';
import { perCall, Resource, Tool, type Context, type PerCall } from 'placard';
import { z } from 'zod';

const Payment = z.object({ requestId: z.string(), account: z.string(), amount: z.number().int() });
const Balance = z.object({ balance: z.number().nonnegative() });

export class Ledger {
  constructor(readonly db: PoolClient) {}

  @Tool({ description: 'Book a payment', input: Payment, output: Balance, idempotencyKey: (p) => p.requestId })
  async pay({ account, amount }: z.infer<typeof Payment>, ctx: Context): Promise<{ balance: number }> {
    await this.db.query('insert into entries (account, amount) values ($1, $2)', [account, amount]);
    await ctx.notify.resourceUpdated(`ledger://accounts/${encodeURIComponent(account)}`);
    return this.balance({ account });
  }

  @Resource('ledger://accounts/{account}')
  async balance({ account }: { account: string }): Promise<{ balance: number }> {
    const sum = 'select coalesce(sum(amount), 0)::int as balance from entries where account = $1';
    return (await this.db.query<{ balance: number }>(sum, [account])).rows[0]!;
  }
}

export function inTransactions(pool: Pool): PerCall<Ledger> {
  return perCall(Ledger, {
    create: async () => {
      const db = await pool.connect();
      await db.query('begin').catch((error: Error) => {
        db.release(error);
        throw error;
      });
      return new Ledger(db);
    },
    dispose: async ({ db }, { ok }) => {
      const { command } = await db.query(ok ? 'commit' : 'rollback').finally(() => db.release());
      // After a failed statement that the method caught, PostgreSQL answers a commit with a rollback.
      if (ok && command !== 'COMMIT') throw new Error('The transaction was rolled back');
    },
  });
}
