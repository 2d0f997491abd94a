import { AuthoringError, Completion, configure, createApp, Prompt, Resource, Service, Skill, Tool } from 'placard';
import { harness } from 'placard/testing';
import { afterEach, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { snakeCase } from './names.js';

const INFO = { name: 'test', version: '1.0.0', description: 'A test' };

function problemsOf(services: any[], more = {}) {
  try {
    createApp({ ...INFO, services, ...more });
  } catch (error) {
    if (error instanceof AuthoringError) return error.problems;
    throw error;
  }
  return [];
}
const codesOf = (services: any[], more = {}) => problemsOf(services, more).map(({ code }) => code);

afterEach(() => void vi.unstubAllEnvs());

test('reports every mistake at once, each with its code, class, method and mend', () => {
  class Faulty {
    @Tool({ name: 'same' }) one() {}
    @Tool({ name: 'same' }) two() {}
    @Tool({ input: z.object({ lookup: z.map(z.string(), z.string()) }) }) mapped() {}
    @Prompt({ input: z.object({ who: z.string() }) }) greet() {
      return '';
    }
    @Completion({ prompt: 'greet', argument: 'whom' }) people() {
      return [];
    }
    @Completion({ prompt: 'gone', argument: 'who' }) orphans() {
      return [];
    }
    @Resource('no-scheme') bare() {}
    @Resource('a://{x}') first() {}
    @Resource('a://{y}') second() {}
    @Tool({ name: 'has space' }) spaced() {}
    @Tool({ view: 'ui://none' }) viewed() {}
    @Tool({ input: z.object({ n: z.number().meta({ 'x-mcp-header': 'N' }) }) }) mirrored() {}
    @Tool() static shared() {}
  }
  class Plain {}
  const problems = problemsOf([new Faulty(), Faulty, new Plain(), Promise.resolve(), undefined]);
  expect(
    problems.map(({ code, className, method }) => `${code} ${className}${method ? `.${method}` : ''}`).toSorted(),
  ).toEqual([
    'CLASS_NOT_INSTANCE Faulty',
    'DUPLICATE_NAME Faulty.two',
    'DUPLICATE_URI Faulty.second',
    'INVALID_HEADER_PARAM Faulty.mirrored',
    'INVALID_NAME Faulty.spaced',
    'INVALID_URI Faulty.bare',
    'MISPLACED_DECORATOR Faulty.shared',
    'NOT_A_SERVICE createApp',
    'NOT_A_SERVICE createApp',
    'NO_HANDLERS Plain',
    'SCHEMA_NOT_JSON Faulty.mapped',
    'UNKNOWN_ARGUMENT Faulty.people',
    'UNKNOWN_COMPLETION_TARGET Faulty.orphans',
    'UNKNOWN_VIEW Faulty.viewed',
  ]);
  expect(problems.every(({ mend }) => mend.length > 10)).toBe(true);
  expect(problems.find(({ method }) => method === 'mapped')?.message).toContain('lookup');
  expect(new AuthoringError(problems).message).toContain(
    '[UNKNOWN_ARGUMENT] Faulty.people: `greet` has no argument `whom`\n    Mend: Name one of: who.',
  );
});

test.each([
  { scope: ['admin'] },
  { scopes: 'admin' },
  { scopes: ['two words'] },
  { authorize: true },
  { timeoutMs: 2 ** 31 },
  { rateLimit: { requestsPerMinute: 0 } },
])('refuses the guard %j at every level, since it would leave a handler open', (guard: any) => {
  class Open {
    @Tool() run() {}
  }
  class OnTool {
    @Tool(guard) run() {}
  }
  @Service(guard)
  class OnService extends Open {}
  for (const codes of [
    codesOf([new OnTool()]),
    codesOf([new OnService()]),
    codesOf([configure(new Open(), guard)]),
    codesOf([new Open()], guard),
  ]) {
    expect(codes).toEqual(['INVALID_OPTION']);
  }
});

test('refuses a missing name and an unknown limit', () => {
  expect(problemsOf([], { name: '', limits: { maxBody: 1 } }).map(({ message }) => message)).toEqual([
    'There is no option `limits.maxBody`',
    '`name` is missing',
  ]);
});

test('refuses one instance that is listed twice', () => {
  class Once {
    @Tool() run() {}
  }
  const once = new Once();
  expect(codesOf([once, new Once()])).toEqual(['DUPLICATE_NAME']);
});

test('wants a named store in production, only of an app that keeps runs', () => {
  class Plain {
    @Tool() run() {}
  }
  class Keyed {
    @Tool({ idempotencyKey: () => 'k' }) run() {}
  }
  vi.stubEnv('NODE_ENV', 'production');
  expect(codesOf([new Plain()])).toEqual([]);
  expect(codesOf([new Keyed()])).toEqual(['STORE_REQUIRED']);
  expect(codesOf([new Keyed()], { store: '' })).toEqual(['STORE_REQUIRED']);
  expect(codesOf([new Keyed()], { store: 'memory' })).toEqual([]);
});

test('a stacked skill may not bring schemas of its own', () => {
  class Stacked {
    @Tool({ input: z.object({}) }) @Skill({ input: z.object({}) }) run() {}
  }
  expect(codesOf([new Stacked()])).toEqual(['INVALID_OPTION']);
});

test('two instances of one class are told apart by a prefix', async () => {
  class Region {
    constructor(readonly id: string) {}
    @Tool() where() {
      return this.id;
    }
    @Resource('shop://orders/{n}') order({ n }: { n: string }) {
      return `${this.id} ${n}`;
    }
    @Completion({ resource: 'shop://orders/{n}', argument: 'n' }) numbers() {
      return [this.id];
    }
  }
  const eu = configure(new Region('eu'), { prefix: 'eu_' });
  const shop = harness({ services: [eu, configure(new Region('us'), { prefix: 'us_' })] });
  expect(await shop.list()).toMatchObject({
    tools: ['eu_where', 'us_where'],
    templates: ['shop://eu_orders/{n}', 'shop://us_orders/{n}'],
  });
  expect(await shop.callTool('us_where')).toBe('us');
  expect(await shop.read('shop://us_orders/7')).toMatchObject([{ text: 'us 7' }]);
  expect(await shop.of(eu).numbers()).toEqual(['eu']);
  await expect(shop.call.where()).rejects.toThrow('.of(service)');
});

test('app.add changes nothing when the service has a mistake', async () => {
  class First {
    @Tool() run() {}
  }
  class Second extends First {
    @Tool() other() {}
  }
  const app = createApp({ ...INFO, services: [new First()] });
  expect(() => app.add(new Second())).toThrow(AuthoringError);
  expect((await app.cards())['/.well-known/mcp.json']).toMatchObject({ tools: [{ name: 'run' }] });
});

test.each([
  ['getInvoice', 'get_invoice'],
  ['getInvoicePDF', 'get_invoice_pdf'],
  ['parseHTMLPage', 'parse_html_page'],
  ['v2Report', 'v2_report'],
  ['#hidden', 'hidden'],
])('%s is published as %s', (method, name) => {
  expect(snakeCase(method)).toBe(name);
});
