import { once } from 'node:events';
import { join } from 'node:path';
import Libsql from 'libsql';
import { PublicError, Tool, type Context } from 'placard';
import { harness } from 'placard/testing';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { serve } from '../../test/support/apps.js';
import { modern } from '../../test/support/wire.js';
import { tempFolder } from '../store/fixtures/helpers.js';

const never = () => new Promise<never>(() => {});
const UNKNOWN = { retryable: false, details: { outcome: 'unknown' } };

type Body = (ctx: Context, start: number) => unknown;

class Shop {
  starts = 0;
  allowed = (): boolean => true;

  constructor(private readonly body: Body) {}

  @Tool({ idempotencyKey: () => 'k' })
  pay(_: object, ctx: Context) {
    return this.body(ctx, ++this.starts);
  }

  @Tool({ idempotencyKey: () => 'k', resumable: true, authorize: ({ service }: any) => service.allowed() })
  payResumably(_: object, ctx: Context) {
    return this.body(ctx, ++this.starts);
  }
}

function start(body: Body, options = {}) {
  const shop = new Shop(body);
  const app = harness(shop, { as: { id: 'clerk' }, ...options });
  /** Calls twice with one key. */
  const twice = async (calling = () => app.call.pay({}), first = calling()) => {
    const errors = [await first.catch((error) => error), await calling().catch((error) => error)];
    return { errors, starts: shop.starts };
  };
  return { shop, app, twice };
}

describe('after a yes, something may have been done', () => {
  const payEach: Body = async (ctx) => {
    for (const payee of ['Ada', 'Bob']) if (!(await ctx.confirm(payee))) throw new PublicError('Stopped');
  };

  test('so a later no keeps the key', async () => {
    const { twice } = start(payEach, { answers: ({ message }: any) => message === 'Ada' });
    expect(await twice()).toMatchObject({ starts: 1, errors: [{ message: 'Stopped' }, { message: 'Stopped' }] });
  });

  test('and so does a later question that expires', async () => {
    const answers = ({ message }: any) => message === 'Ada' || never();
    const { app, twice } = start(payEach, { answers, runs: { askTimeoutMs: 1000 } });
    await app.runs.signal('opens-the-store', 'x', 1);
    expect(await twice()).toMatchObject({ starts: 1, errors: [UNKNOWN, UNKNOWN] });
  });
});

test('a confirmation that lost a race frees no key', async () => {
  const { app, twice } = start(
    async (ctx) => {
      void app.runs.signal(ctx.runId, 'approved', true);
      await Promise.race([ctx.confirm('Pay?'), ctx.waitFor('approved', z.boolean())]);
      throw new PublicError('Paid, but the receipt failed');
    },
    { answers: never },
  );
  expect((await twice()).starts).toBe(1);
});

test('a kept key never tells its caller to try again', async () => {
  const { app, shop, twice } = start((ctx) => ctx.ask('Where?', z.object({})), {
    answers: never,
    limits: { maxParked: 1 },
  });
  const other = app.as({ id: 'other' }).call.pay({});
  await expect.poll(() => app.questions).toHaveLength(1);
  expect((await twice()).errors).toMatchObject([UNKNOWN, UNKNOWN]);
  expect(shop.starts).toBe(2);
  await Promise.all([other.catch(() => {}), app.close()]);
});

test('a time-out while the key is being stored frees it, since the method never began', async () => {
  const shop = new Shop(() => 'paid');
  const store = join(tempFolder(), 'store.db');
  const { url, log } = await serve({ services: [shop], store, timeoutMs: 1000 });
  const writer = new Libsql(store, { timeout: 5000 });
  writer.exec('begin immediate');
  const first = modern(url, 'tools/call', { name: 'pay' });
  await expect.poll(() => log.map(({ message }) => message)).toContain('A call timed out');
  writer.exec('rollback');
  writer.close();
  expect([(await first).result.isError, shop.starts]).toEqual([true, 0]);
  expect((await modern(url, 'tools/call', { name: 'pay' })).result.content).toMatchObject([{ text: 'paid' }]);
});

describe('a method that starts again cannot vouch for its first start', () => {
  const closed = (): never => {
    throw new PublicError('The bank is closed', { retryable: true });
  };

  async function cutOff(first: Body, again: Body, allowed = (): boolean => true) {
    let reached = false;
    let restarted = false;
    const { app, shop, twice } = start(
      async (ctx, nth) => {
        if (nth > 1) return again(ctx, nth);
        await first(ctx, nth);
        reached = true;
        return once(ctx.signal, 'abort');
      },
      { answers: ({ message }: any) => (message === 'Open' && !restarted ? never() : message === 'Yes') },
    );
    const calling = () => app.call.payResumably({});
    const ended = twice(calling);
    await expect.poll(() => reached || app.questions.at(-1)?.message === 'Open').toBe(true);
    shop.allowed = allowed;
    restarted = true;
    await app.restart();
    return ended;
  }
  const charge: Body = (ctx) => ctx.step('charge', () => 1);
  const decline = (question: string) => async (ctx: Context) => {
    if (!(await ctx.confirm(question))) throw new PublicError('Declined');
  };

  test.each<[string, Body, Body]>([
    ['a retryable error', charge, closed],
    ['a no to a new question', charge, decline('New')],
    ['a no that follows an earlier yes', (ctx) => ctx.confirm('Yes').then(() => ctx.confirm('Open')), decline('Open')],
  ])('%s keeps the key', async (_, first, again) => {
    expect(await cutOff(first, again)).toMatchObject({ starts: 2, errors: [UNKNOWN, UNKNOWN] });
  });

  test('a hook that fails before the method keeps the key', async () => {
    let checks = 0;
    const ended = await cutOff(charge, charge, () => ++checks > 1 || closed());
    expect(ended).toMatchObject({ starts: 1, errors: [UNKNOWN, UNKNOWN] });
  });

  test('a question of the first start does not hide the work of the second', async () => {
    let charged = false;
    const { app, twice } = start(
      (ctx, nth) => {
        if (nth === 1) return ctx.confirm('Open');
        return nth === 2 ? ctx.step('charge', () => ((charged = true), never())) : closed();
      },
      { answers: never },
    );
    const ended = twice(() => app.call.payResumably({}));
    await expect.poll(() => app.questions).toHaveLength(1);
    await app.restart();
    await expect.poll(() => charged).toBe(true);
    await app.restart();
    expect(await ended).toMatchObject({ starts: 3, errors: [UNKNOWN, UNKNOWN] });
  });

  test('unless that only waited for its confirmation', async () => {
    expect((await cutOff(decline('Open'), decline('Open'))).starts).toBe(3);
  });
});
