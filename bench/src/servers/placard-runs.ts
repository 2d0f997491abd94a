// What uses the store: a skill, a keyed tool and a tool that asks. With no `store` option, that is a SQLite file.
import { createApp, Resource, Skill, Tool, type Context, type SkillMessage } from 'placard';
import { INFO, invoice, invoiceText, lookup, reminder, SKILL, TEMPLATE, type Query } from '../work.js';
import { setup } from './hosting.js';
import { rateLimit } from './placard-services.js';

const { input, output } = lookup(0);

class Desk {
  @Skill(SKILL)
  remind({ text }: SkillMessage): string {
    return reminder(text);
  }

  @Tool({ description: 'Book an invoice once', input, output, idempotencyKey: ({ customerId }) => String(customerId) })
  book(query: unknown): never {
    return invoice(query as Query, 0) as never;
  }

  @Tool({ description: 'Refund an invoice' })
  async refund(_args: object, ctx: Context): Promise<string> {
    return (await ctx.confirm('Refund?')) ? 'refunded' : 'declined';
  }

  @Tool({ description: 'Change an invoice' })
  async change(_args: object, ctx: Context): Promise<string> {
    await ctx.notify.resourceUpdated('bench://invoices/1');
    return 'changed';
  }

  @Resource(TEMPLATE)
  invoice({ id }: { id: string }): string {
    return invoiceText(id);
  }
}

await createApp({ ...INFO, services: [new Desk()], rateLimit, limits: setup.limits }).listen({ port: setup.port });
