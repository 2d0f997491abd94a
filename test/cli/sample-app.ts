// The app that the command's tests copy into their projects. It prints, as careless modules do.
import { apiKey, createApp, image, Prompt, PublicError, Resource, Skill, Tool, type Context } from 'placard';
import { z } from 'zod';

console.log('noise while loading');
setInterval(() => {}, 1000);

const Order = z.object({
  zip: z.string().describe('Where to'),
  count: z.int().max(100).default(1).describe('How many'),
  tags: z.array(z.string()).optional().describe('Labels'),
});

class Shop {
  @Tool({ description: 'Echo an order', input: Order, readOnly: true })
  echo(order: z.infer<typeof Order>) {
    process.stdout.write('noise in a call\n');
    return order;
  }

  @Tool({ description: 'Pay', scopes: ['pay'] })
  async pay(_: object, ctx: Context) {
    if (!(await ctx.confirm('Really pay?'))) throw new PublicError('Not paid');
    return `paid by ${ctx.principal.id}`;
  }

  @Tool({ description: 'Ask for a size', readOnly: true })
  async size(_: object, ctx: Context) {
    return ctx.ask('Which size?', z.object({ size: z.int() }));
  }

  @Tool({ description: 'Clears \u001B[2J the screen', readOnly: true, visible: ({ id }) => id === 'root' })
  secret() {
    return image(new Uint8Array([1]), 'image/png');
  }

  @Tool({ description: 'Wait until cancelled', readOnly: true })
  async wait(_: object, ctx: Context) {
    console.error('waiting');
    await new Promise((resolve) => ctx.signal.addEventListener('abort', resolve));
    console.error('told to stop');
  }

  @Resource('shop://greeting', { description: 'The greeting' })
  greeting() {
    return process.env.GREETING ?? 'hello';
  }

  @Prompt({ description: 'Say thanks', input: z.object({ times: z.number().describe('How often') }) })
  thanks({ times }: { times: number }) {
    return 'Thanks! '.repeat(times).trim();
  }

  @Skill({ description: 'Chats', readOnly: true })
  chat() {
    return 'hi';
  }
}

const { SHOP_KEY, SHOP_STORE = 'memory' } = process.env;

export const app = createApp({
  name: 'shop',
  version: '1.0.0',
  description: 'A shop',
  services: [new Shop()],
  store: SHOP_STORE,
  logger: false,
  auth: SHOP_KEY ? apiKey({ header: 'X-Key', keys: { [SHOP_KEY]: { id: 'keyholder', scopes: ['pay'] } } }) : undefined,
});
