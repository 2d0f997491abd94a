import { PublicError, Tool } from 'placard';
import type { Context } from 'placard';
import { z } from 'zod';

const Charge = z.object({ cents: z.int().positive(), requestId: z.string().optional() });

export interface Provider {
  readonly open: boolean;
  charge(cents: number, idempotencyKey: string | undefined): Promise<string>;
}

export class Payments {
  constructor(private readonly provider: Provider) {}

  @Tool({ description: 'Charge the card', input: Charge, idempotencyKey: ({ requestId }) => requestId })
  async charge({ cents }: z.infer<typeof Charge>, ctx: Context): Promise<string> {
    if (!this.provider.open) throw new PublicError('The bank is closed', { retryable: true });
    if (!(await ctx.confirm(`Charge ${cents} cents?`))) throw new PublicError('Declined');
    return this.provider.charge(cents, ctx.idempotencyKey);
  }
}
