import { once } from 'node:events';
import { apiKey, PublicError, reply, Skill, Tool, type Context, type SkillMessage } from 'placard';
import { z } from 'zod';

export const KEYS = {
  clerk: 'clerk-key-0123456789abcdef',
  /** The same caller, with fewer scopes. */
  trainee: 'trainee-key-0123456789abcdef',
  other: 'other-key-0123456789abcdef',
  admin: 'admin-key-0123456789abcdef',
};
export type Who = keyof typeof KEYS;

export const auth = () =>
  apiKey({
    keys: {
      [KEYS.clerk]: { id: 'clerk', scopes: ['write'] },
      [KEYS.trainee]: { id: 'clerk', scopes: [] },
      [KEYS.other]: { id: 'other', scopes: ['write'] },
      [KEYS.admin]: { id: 'admin', scopes: ['write'] },
    },
  });

const Refund = z.object({
  invoiceId: z.string().regex(/^INV-\d+$/),
  amount: z.number().positive().describe('In won'),
  requestId: z.string().optional(),
});

export class Desk {
  /** What ran, in order. */
  readonly done: string[] = [];
  visited = false;
  runId = '';

  @Skill({
    id: 'lookup',
    name: 'Invoice review',
    description: "Finds a customer's invoices and points out unusual items",
    tags: ['billing', 'invoice', 'analysis'],
    examples: ['Check the March invoice of customer C-5678', '고객 C-1001의 5월 청구서를 보여 주세요'],
    readOnly: true,
    artifact: 'report',
  })
  lookup({ text }: SkillMessage) {
    this.done.push('lookup');
    return `Looked up: ${text}`;
  }

  @Tool({ input: Refund, scopes: ['write'], idempotencyKey: ({ requestId }) => requestId })
  @Skill({
    id: 'refund',
    name: 'Refunds',
    description: 'Checks a refund request, asks for approval and makes the refund',
    tags: ['billing', 'refund'],
    examples: ['Refund part of invoice INV-1234', 'INV-2002 결제를 환불해 주세요'],
    extract: ({ text }) => ({ invoiceId: /INV-\d+/.exec(text)?.[0] }),
  })
  async refund({ invoiceId, amount }: z.infer<typeof Refund>, ctx: Context) {
    if (!(await ctx.confirm(`Refund ${amount} of ${invoiceId}?`))) throw new PublicError('Refund declined');
    ctx.progress(1, 2, 'Paying');
    this.done.push(`refund ${invoiceId} ${amount}`);
    return { invoiceId, amount };
  }

  @Skill({ description: 'Zzyzx vault rotation', visible: ({ id }) => id === 'admin' })
  vault(_: SkillMessage) {
    return 'rotated';
  }

  /** Does what the text names. */
  @Skill({ description: 'For tests', resumable: true })
  async script({ text }: SkillMessage, ctx: Context) {
    await ctx.step('start', () => void this.done.push(text));
    if (text === 'reply') return reply('Hello');
    if (text === 'reject') throw new PublicError('Not for this agent', { code: 'rejected' });
    if (text === 'crash') throw new Error('password=hunter2');
    if (text === 'twice') return [await ctx.confirm('First?'), await ctx.confirm('Second?')];
    if (text === 'ask') return (await ctx.ask('How many?', z.object({ count: z.number() }))) ?? 'declined';
    if (text === 'visit') return ctx.visit('https://pay.example.com/', 'Link a card', { until: () => this.visited });
    if (text === 'hang') {
      await once(ctx.signal, 'abort');
      return void this.done.push('aborted');
    }
    await ctx.artifact('one ', { name: 'story' });
    if (text === 'wait') {
      this.runId = ctx.runId;
      await ctx.waitFor('go', z.null());
    }
    ctx.progress(1, 2);
    await ctx.artifact('two', { name: 'story', last: true });
    return { words: 2 };
  }
}
