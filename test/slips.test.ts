// Slips that an app's own code can make. None may end the process, hang a request or pass for a success.
import { jsonSchema, link, perCall, PublicError, Resource, text, Tool } from 'placard';
import type { AuditEvent, Context, Middleware } from 'placard';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { serve, testApp } from './support/apps.js';
import { YES } from './support/clients.js';
import { FORMS, modern } from './support/wire.js';

class Till {
  readonly password = 'hunter2';
  charges = 0;

  @Tool()
  async charge() {
    await new Promise(setImmediate);
    return { charges: ++this.charges };
  }

  @Tool()
  async decline() {
    await new Promise(setImmediate);
    throw new PublicError('Declined');
  }

  @Tool()
  crash() {
    const error: Error & { self?: Error } = new Error('Down');
    throw Object.assign(error, { self: error });
  }
}

const call = async (url: string, name: string) => (await modern(url, 'tools/call', { name })).result;

describe('middleware', () => {
  test.each<[string, Middleware]>([
    [
      'awaits next() and returns nothing',
      async (_call, next) => {
        await next();
      },
    ],
    ['does not await next()', (_call, next) => void next()],
    ['catches the error and returns nothing', (_call, next) => next().catch(() => {})],
  ])("that %s leaves the method's own outcome", async (_name, middleware) => {
    const { url } = await serve({ services: [new Till()], middleware: [middleware] });
    expect((await call(url, 'charge')).structuredContent).toEqual({ charges: 1 });
    expect(await call(url, 'decline')).toMatchObject({ isError: true, content: [{ text: 'Declined' }] });
  });

  test('that neither calls next() nor returns a result fails the call', async () => {
    const till = new Till();
    const { url, log } = await serve({ services: [till], middleware: [() => {}] });
    expect((await call(url, 'charge')).isError).toBe(true);
    expect(log.at(-1)!.err.message).toMatch(/next\(\)/);
    expect(till.charges).toBe(0);
  });

  test('that answers by itself is not brought down by the method that it left running', async () => {
    const stale: Middleware = (_call, next) => (void next(), 'cached');
    const { url } = await serve({ services: [new Till()], middleware: [stale] });
    expect((await call(url, 'decline')).content).toEqual([{ type: 'text', text: 'cached' }]);
    await call(url, 'charge');
  });
});

test.each([
  ['throws', (fields: object) => void JSON.stringify(fields)],
  ['rejects', (() => Promise.reject(new Error('The log is full'))) as () => void],
])('a logger that %s costs only its line', async (_name, write) => {
  const logger = { debug: write, info: write, warn: write, error: write };
  const { url } = await serve({ services: [new Till()], logger });
  expect((await call(url, 'crash')).content[0].text).toMatch(/^Internal error/);
});

test('an audit event can be written out whole without the fields of its service', async () => {
  const events: AuditEvent[] = [];
  const till = new Till();
  const { url } = await serve({ services: [till], audit: (event) => events.push(event) });
  await call(url, 'charge');
  expect(JSON.stringify(events)).not.toContain(till.password);
  expect(events[0]!.service).toBe(till);
  expect(events[0]!.ctx?.transport).toBe('http');
});

describe('values that JSON.stringify cannot write', () => {
  const cycle: Record<string, unknown> = {};
  cycle.self = cycle;
  class Files {
    @Tool()
    tagged() {
      return text('A note', { _meta: { rowId: 7n } });
    }

    @Tool()
    tangled() {
      return link('files://a', { _meta: cycle });
    }

    @Resource('files://{name}', { list: () => [{ uri: 'files://a', size: 7n as never }] })
    file() {
      return '';
    }
  }

  test('in content', async () => {
    const { url } = await serve({ services: [new Files()] });
    expect((await call(url, 'tagged')).content[0]._meta).toEqual({ rowId: '7' });
    expect((await call(url, 'tangled')).content[0].text).toMatch(/^Internal error/);
  });

  test("in a lister's rows", async () => {
    const { url } = await serve({ services: [new Files()] });
    expect((await modern(url, 'resources/list')).result.resources).toMatchObject([{ uri: 'files://a', size: 7 }]);
  });
});

test('one row whose URI cannot be read back is logged, and takes no other out of the list', async () => {
  class Uploads {
    @Resource('files://docs/{name}', { list: () => ['a', '100%', 'b/c', 'd'].map((name) => `files://docs/${name}`) })
    file() {
      return '';
    }
  }
  const { url, log } = await serve({ services: [new Uploads()] });
  const { result } = await modern(url, 'resources/list');
  expect(result.resources.map(({ uri }: any) => uri)).toEqual(['files://docs/a', 'files://docs/d']);
  expect(log.at(-1)).toMatchObject({ level: 'error', count: 2, example: 'files://docs/100%' });
});

test.each([
  ['z.any', z.object({ order: z.any() })],
  ['loose', z.looseObject({})],
  ['record', z.object({ order: z.record(z.string(), z.number()) })],
  ['zod', z.object({ order: z.object({ total: z.number() }) })],
  ['JSON Schema', jsonSchema<any>({ type: 'object', properties: { order: {} } })],
])(
  'a method that changes its %s arguments can still be answered, and is judged by what was sent',
  async (_name, input) => {
    const judged: unknown[] = [];
    class Orders {
      @Tool({ input, authorize: ({ args }) => judged.push(args.order.total) > 0 })
      async place({ order }: any, ctx: Context) {
        order.total += 1;
        return (await ctx.confirm('Place it?')) && order;
      }
    }
    const { url } = await serve({ services: [new Orders()] });
    const params = { name: 'place', arguments: { order: { total: 1 } } };
    const { requestState, inputRequests } = (await modern(url, 'tools/call', params, { capabilities: FORMS })).result;
    const inputResponses = { [Object.keys(inputRequests)[0]!]: YES };
    const reply = await modern(url, 'tools/call', { ...params, requestState, inputResponses }, { capabilities: FORMS });
    expect(reply.error ?? reply.result.structuredContent).toEqual({ total: 2 });
    expect(judged).toEqual([1, 1]);
  },
);

test('what a method starts with ctx and does not await cannot end the process', async () => {
  class Hasty {
    @Tool()
    go(_args: unknown, ctx: Context) {
      // This client cannot be asked, and a Map is no JSON.
      void ctx.confirm('Sure?');
      void ctx.ask('Why?', z.object({ reason: z.string() }));
      void ctx.roots();
      void ctx.artifact(new Map());
      return 'Gone';
    }
  }
  const { url, log } = await serve({ services: [new Hasty()] });
  expect((await call(url, 'go')).content[0].text).toBe('Gone');
  expect(log.at(-1)).toMatchObject({ level: 'warn', err: { message: expect.stringContaining('Map') } });
});

test("a misspelt option of perCall fails in createApp, or its service's work would never be committed", () => {
  const services = [perCall(Till, { create: () => new Till(), despose: () => {} } as never)];
  expect(() => testApp({ services })).toThrow('There is no option `despose`');
});
