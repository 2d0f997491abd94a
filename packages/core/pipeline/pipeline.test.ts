import { once } from 'node:events';
import { Completion, perCall, Prompt, PublicError, Resource, Service, Skill, Tool } from 'placard';
import type { AuditEvent, CallOutcome, Context, Middleware } from 'placard';
import { harness } from 'placard/testing';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';

const Id = z.object({ id: z.string() });
const clerk = { id: 'clerk', scopes: ['read'] };

test('takes the steps in order: app, service and handler', async () => {
  const trail: string[] = [];
  const level = (name: string) => ({
    visible: async () => !!trail.push(`visible ${name}`),
    authorize: async () => !!trail.push(`authorize ${name}`),
    middleware: [
      (async (_call, next) => (
        trail.push(`enter ${name}`),
        next().finally(() => trail.push(`leave ${name}`))
      )) as Middleware,
    ],
  });
  @Service(level('service'))
  class Ordered {
    @Tool({
      ...level('tool'),
      input: Id.refine(() => trail.push('input')),
      output: Id.refine(() => trail.push('output')),
    })
    run(args: { id: string }) {
      trail.push('method');
      return args;
    }
  }
  await harness(new Ordered(), level('app')).call.run({ id: '1' });
  const each = (step: string) => ['app', 'service', 'tool'].map((name) => `${step} ${name}`);
  expect(trail).toEqual([
    ...each('visible'),
    'input',
    ...each('authorize'),
    ...each('enter'),
    'method',
    ...each('leave').toReversed(),
    'output',
  ]);
});

test('middleware hands locals to the method, and cannot run it twice', async () => {
  let runs = 0;
  class Counted {
    @Tool({ middleware: [({ ctx, service }, next) => (((ctx.locals as any).owner = service), next())] })
    own(_: object, ctx: Context) {
      return (ctx.locals as any).owner === this;
    }
    @Tool({ middleware: [(_call, next) => next().then(next)] })
    retried() {
      runs++;
    }
  }
  const { call } = harness(new Counted());
  expect(await call.own()).toBe(true);
  await expect(call.retried()).rejects.toMatchObject({
    code: 'internal',
    cause: { message: expect.stringContaining('twice') },
  });
  expect(runs).toBe(1);
});

describe('closed by default', () => {
  const verdicts: any[] = [
    () => undefined,
    () => ({ authenticated: false }),
    () => 1,
    () => 'true',
    async () => false,
    () => Promise.reject(new Error('secret')),
  ];

  test.each(verdicts.map((verdict) => [String(verdict), verdict]))('%s does not allow', async (_name, verdict) => {
    class Guarded {
      @Tool({ authorize: verdict }) refused() {
        throw new Error('ran');
      }
      @Tool({ visible: verdict }) hidden() {
        throw new Error('ran');
      }
    }
    const guarded = harness(new Guarded());
    await expect(guarded.call.refused()).rejects.toMatchObject({ code: 'forbidden', message: 'You may not do this' });
    await expect(guarded.call.hidden()).rejects.toMatchObject({ code: 'not_found', message: 'Unknown tool: hidden' });
    expect((await guarded.list()).tools).toEqual(['refused']);
  });

  test('a hidden handler gives away nothing by its limit, its scopes or its validation', async () => {
    class Hidden {
      @Tool({ input: Id, visible: () => false, scopes: ['x'], rateLimit: { requestsPerMinute: 1 } }) run() {}
      @Resource('a://docs/{name}', { visible: () => false }) doc() {}
    }
    const hidden = harness(new Hidden());
    for (let i = 0; i < 3; i++) await expect(hidden.callTool('run', {})).rejects.toThrow('Unknown tool: run');
    await expect(hidden.read('a://docs/%zz')).rejects.toThrow('Unknown resource: a://docs/%zz');
  });

  test('the guards of a tool and of its skill apply together', async () => {
    class Stacked {
      @Tool({ scopes: ['a'] }) @Skill({ scopes: ['b'] }) run() {
        return 'ran';
      }
    }
    for (const transport of ['http', 'a2a']) {
      const stacked = harness(new Stacked(), { transport });
      await expect(stacked.as({ id: 'x', scopes: ['a'] }).call.run()).rejects.toMatchObject({
        details: { scopes: ['a', 'b'] },
      });
      expect(await stacked.as({ id: 'x', scopes: ['a', 'b'] }).call.run()).toBe('ran');
    }
  });

  test('a level cannot add a transport that an outer one left out', async () => {
    @Service({ transports: ['stdio'] })
    class Local {
      @Tool({ transports: ['stdio', 'http'] }) run() {
        return 'ran';
      }
    }
    await expect(harness(new Local()).call.run()).rejects.toMatchObject({ code: 'not_found' });
    expect(await harness(new Local(), { transport: 'stdio' }).call.run()).toBe('ran');
  });

  test('scopes imply others, through a chain and a cycle, but not backwards', async () => {
    class Scoped {
      @Tool({ scopes: ['read'] }) read() {}
      @Tool({ scopes: ['admin'] }) admin() {}
    }
    const scoped = harness(new Scoped(), {
      impliedScopes: { admin: ['write'], write: ['read', 'edit'], edit: ['write'] },
    });
    expect((await scoped.as({ id: 'x', scopes: ['admin'] }).list()).tools).toEqual(['read', 'admin']);
    expect((await scoped.as({ id: 'x', scopes: ['edit'] }).list()).tools).toEqual(['read']);
  });
});

describe('a completion takes the policy of what it serves', () => {
  class Customers {
    completed = 0;
    @Prompt({ input: Id, scopes: ['read'], authorize: ({ args, principal }) => args.id.startsWith(principal.id) })
    own() {
      return '';
    }
    @Prompt({ input: Id, authorize: ({ principal, args: _ }) => principal.id === 'boss' })
    bosses() {
      return '';
    }
    @Completion({ prompt: 'own', argument: 'id' }) ownIds() {
      return ['clerk-1', 'boss-1'];
    }
    @Completion({ prompt: 'bosses', argument: 'id' }) bossIds() {
      return [String(++this.completed)];
    }
  }

  test('its scopes', async () => {
    await expect(harness(new Customers()).call.ownIds()).rejects.toMatchObject({ code: 'insufficient_scope' });
  });

  test('a rule about rows judges each value', async () => {
    expect(await harness(new Customers(), { as: clerk }).call.ownIds()).toEqual(['clerk-1']);
  });

  test('a rule about the caller refuses it before it runs', async () => {
    const customers = new Customers();
    await expect(harness(customers, { as: clerk }).call.bossIds()).rejects.toMatchObject({ code: 'forbidden' });
    expect(await harness(customers, { as: { id: 'boss' } }).call.bossIds()).toEqual(['1']);
  });
});

describe('errors', () => {
  class Overdrawn extends Error {}
  class Failing {
    @Tool() open() {
      throw new PublicError('Try later', { code: 'busy', retryable: true, details: { at: new Date(0) } });
    }
    @Tool() own() {
      throw new Overdrawn('account 42');
    }
    @Tool() crash() {
      throw new Error('password=hunter2');
    }
    @Tool({ output: Id }) wrong() {
      return { id: 7 } as any;
    }
  }
  const mapError = async (error: unknown): Promise<any> =>
    error instanceof Overdrawn ? new PublicError('No funds', { code: 'overdrawn' }) : error;
  const { call } = harness(new Failing(), { mapError });

  test('a PublicError keeps its fields', async () => {
    await expect(call.open()).rejects.toMatchObject({
      message: 'Try later',
      code: 'busy',
      retryable: true,
      details: { at: '1970-01-01T00:00:00.000Z' },
    });
  });

  test("mapError opens a team's own error", async () => {
    await expect(call.own()).rejects.toMatchObject({ message: 'No funds', code: 'overdrawn' });
  });

  test('any other error, and a result that breaks its schema, is only a reference', async () => {
    const message = expect.stringMatching(/^Internal error \(reference [\da-f-]{36}\)$/);
    await expect(call.crash()).rejects.toMatchObject({ message, cause: { message: 'password=hunter2' } });
    await expect(call.wrong()).rejects.toMatchObject({ message, cause: { message: expect.stringContaining('id') } });
  });

  test('an error in log data goes to no client', async () => {
    class Logging {
      @Tool() run(_: object, { log }: Context) {
        log.error('Failed', { id: 1, err: new Error('secret') });
      }
    }
    const logging = harness(new Logging());
    await logging.call.run();
    expect(logging.logs).toEqual([{ level: 'error', message: 'Failed', data: { id: 1 } }]);
  });
});

describe('limits', () => {
  class Slow {
    reasons: string[] = [];
    @Tool() async wait(_: object, { signal }: Context) {
      await once(signal, 'abort');
      this.reasons.push(signal.reason.code);
      signal.throwIfAborted();
    }
    @Tool() async asking(_: object, ctx: Context) {
      return ctx.confirm('Sure?');
    }
    @Tool({ rateLimit: { requestsPerMinute: 2 } }) limited() {}
    @Tool({ rateLimit: { requestsPerMinute: 1, key: ({ principal }) => principal.tenant ?? '' } }) byTenant() {}
  }

  test('a call times out, and its signal aborts', async () => {
    const slow = new Slow();
    await expect(harness(slow, { timeoutMs: 20 }).call.wait()).rejects.toMatchObject({
      code: 'timeout',
      retryable: false,
    });
    await expect.poll(() => slow.reasons).toEqual(['timeout']);
  });

  test('a call past the cap is refused, and its place comes back', async () => {
    const slow = harness(new Slow(), { limits: { maxConcurrentCalls: 1 } });
    const cancel = new AbortController();
    const first = slow.call.wait({}, { signal: cancel.signal });
    await expect(slow.call.limited()).rejects.toMatchObject({ code: 'overloaded', retryable: true });
    cancel.abort();
    await expect(first).rejects.toMatchObject({ code: 'cancelled' });
    await expect(slow.call.limited()).resolves.toBeUndefined();
  });

  test('a parked call counts toward neither the time-out nor the cap', async () => {
    const slow = harness(new Slow(), { timeoutMs: 300, limits: { maxConcurrentCalls: 1 } });
    const answers = () =>
      slow.call.wait().then(
        () => false,
        (error) => error.code === 'timeout',
      );
    expect(await slow.call.asking({}, { answers })).toBe(true);
  });

  test('parked calls are capped for each caller and in all, and expire', async () => {
    const slow = harness(new Slow(), {
      answers: () => new Promise(() => {}),
      limits: { maxParked: 2, maxParkedPerCaller: 1 },
      runs: { askTimeoutMs: 1000 },
    });
    const ask = (id: string) =>
      slow
        .as({ id })
        .call.asking()
        .catch((error) => error.code);
    expect(await Promise.all([ask('a'), ask('a'), ask('b'), ask('c')])).toEqual([
      'unanswered',
      'overloaded',
      'unanswered',
      'overloaded',
    ]);
    expect(await slow.as({ id: 'a' }).call.asking({}, { answers: [true] })).toBe(true);
  });

  test('the harness has no default rate limit', async () => {
    class Counter {
      calls = 0;
      @Tool() count() {
        return ++this.calls;
      }
    }
    const { call } = harness(new Counter());
    for (let i = 0; i < 6000; i++) await call.count();
    expect(await call.count()).toBe(6001);
  });

  test('a rate limit counts by caller, or by its key', async () => {
    const slow = harness(new Slow());
    const outcome = (calling: Promise<unknown>) =>
      calling.then(
        () => 'ok',
        (error) => error.code,
      );
    const limited = (id: string) => outcome(slow.as({ id }).call.limited());
    expect([await limited('a'), await limited('a'), await limited('a'), await limited('b')]).toEqual([
      'ok',
      'ok',
      'rate_limited',
      'ok',
    ]);
    const byTenant = (id: string, tenant: string) => outcome(slow.as({ id, tenant }).call.byTenant());
    expect([await byTenant('a', 'x'), await byTenant('b', 'x'), await byTenant('a', 'y')]).toEqual([
      'ok',
      'rate_limited',
      'ok',
    ]);
  });
});

test('audit sees every call and every refusal once, and cannot fail a call', async () => {
  const events: AuditEvent[] = [];
  class Audited {
    @Tool({ input: Id, idempotencyKey: ({ id }) => id }) run() {}
    @Tool({ scopes: ['admin'] }) locked() {}
  }
  const audit = (event: AuditEvent) => (events.push(event), Promise.reject(new Error('The sink is down')));
  const audited = harness(new Audited(), { as: clerk, audit, rateLimit: { requestsPerMinute: 4 } });
  await audited.call.run({ id: '1' });
  await audited.call.run({ id: '1' });
  for (const name of ['run', 'locked', 'absent', 'run']) await audited.callTool(name).catch(() => {});
  expect(events.map(({ outcome, handler, target, joined }) => [outcome, handler?.name ?? target, joined])).toEqual([
    ['ok', 'run', undefined],
    ['ok', 'run', true],
    ['invalid_arguments', 'run', undefined],
    ['insufficient_scope', 'locked', undefined],
    ['not_found', 'absent', undefined],
    ['rate_limited', 'run', undefined],
  ]);
  expect(events[0]).toMatchObject({
    principal: clerk,
    transport: 'http',
    args: { id: '1' },
    runId: expect.any(String),
  });
});

describe('a service made for each call', () => {
  class Unit {
    @Tool({ input: z.object({ value: z.any() }), output: Id }) run({ value }: { value: any }) {
      return { id: value };
    }
    @Tool({ authorize: () => false }) refused() {}
    @Tool() asking(_: object, ctx: Context) {
      return ctx.confirm('Sure?');
    }
  }
  function made(more = {}) {
    const outcomes: CallOutcome[] = [];
    const service = perCall(Unit, {
      create: async () => new Unit(),
      dispose: (_unit, outcome) => void outcomes.push(outcome),
      ...more,
    });
    return { outcomes, call: harness(service, { answers: [true] }).call };
  }

  test('is disposed once, with the outcome after output validation', async () => {
    const { call, outcomes } = made();
    await call.run({ value: '1' });
    await call.run({ value: 1 }).catch(() => {});
    await call.refused().catch(() => {});
    expect(outcomes).toMatchObject([
      { ok: true },
      { ok: false, error: { code: 'internal' } },
      { ok: false, error: { code: 'forbidden' } },
    ]);
  });

  test('fails the call if its commit fails', async () => {
    const { call } = made({ dispose: () => Promise.reject(new Error('commit')) });
    await expect(call.run({ value: '1' })).rejects.toMatchObject({ code: 'internal', cause: { message: 'commit' } });
  });

  test('may park only if it says so', async () => {
    await expect(made().call.asking()).rejects.toMatchObject({
      cause: { message: expect.stringContaining('mayPark') },
    });
    expect(await made({ mayPark: true }).call.asking()).toBe(true);
  });
});
