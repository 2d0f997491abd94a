import { Tool } from 'placard';
import type { Context } from 'placard';

export interface Bank {
  payees(): Promise<string[]>;
  pay(payee: string, reference: string): Promise<void>;
}

export class Payroll {
  constructor(private readonly bank: Bank) {}

  @Tool({ description: 'Pay everybody', task: true, resumable: true })
  async payAll(_: object, ctx: Context): Promise<string> {
    const payees = await ctx.step('list', () => this.bank.payees());
    for (const [done, payee] of payees.entries()) {
      await ctx.step(`pay ${payee}`, () => this.bank.pay(payee, `${ctx.runId}:${payee}`));
      ctx.progress(done + 1, payees.length, `Paid ${payee}`);
    }
    return `Paid ${payees.length}`;
  }
}
