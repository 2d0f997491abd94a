import { createApp, PublicError, Tool } from 'placard';
import type { Context } from 'placard';
import { z } from 'zod';

const Address = z.object({ street: z.string(), express: z.boolean().default(false) });
const Approval = z.object({ approved: z.boolean() });

export class Orders {
  paid = false;
  readonly awaitingApproval: string[] = [];

  @Tool({ description: 'Order a desk' })
  async orderDesk(_: object, ctx: Context): Promise<string> {
    const address = await ctx.ask('Where shall it go?', Address);
    if (!address || !(await ctx.confirm(`Send a desk to ${address.street}?`))) throw new PublicError('Not ordered');
    const paid = await ctx.visit('https://pay.example.com/desk', 'Pay for the desk', { until: () => this.paid });
    return paid ? 'Ordered' : 'Not paid';
  }

  @Tool({ description: 'Ask the staff for a discount', task: true })
  async askForDiscount(_: object, ctx: Context): Promise<string> {
    this.awaitingApproval.push(ctx.runId);
    const { approved } = await ctx.waitFor('approval', Approval, { timeout: 3_600_000 });
    return approved ? 'Granted' : 'Refused';
  }
}

export const orders = new Orders();
export const app = createApp({
  name: 'orders',
  version: '1.0.0',
  description: 'Desks',
  services: [orders],
  store: 'memory',
});

export function approve(runId: string): Promise<boolean> {
  return app.runs.signal(runId, 'approval', { approved: true });
}
