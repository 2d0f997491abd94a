import pg from 'pg';
import { configure, type Middleware, type ServiceOptions } from 'placard';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { serve } from '../test/support/apps.js';
import { connect } from '../test/support/clients.js';
import { hasPostgres, startPostgres, type TestPostgres } from '../test/support/servers.js';
import { inTransactions } from './dependency-injection.js';

const PAYMENT = { requestId: 'r-1', account: 'ada', amount: 5 };
const codeOf = (result: any) => result._meta?.['placard/error']?.code;

/** Holds each call after its method has written, until `open` is called. */
function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  const state = { open, written: 0 };
  const hold: Middleware = async ({ handler }, next) => {
    const result = await next();
    if (handler.name === 'pay' && ++state.written) await opened;
    return result;
  };
  return Object.assign(state, { middleware: [hold] });
}

describe.runIf(hasPostgres())('a transaction for each call', () => {
  let server: TestPostgres;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server.stop());

  async function ledger(options: ServiceOptions = {}) {
    const connectionString = await server.createDatabase();
    const [pool, observer] = [new pg.Pool({ connectionString }), new pg.Pool({ connectionString })];
    onTestFinished(() => pool.end().finally(() => observer.end()));
    await observer.query('create table entries (account text, amount int unique deferrable initially deferred)');
    let released = 0;
    pool.on('release', () => released++);
    const target = await serve({ services: [configure(inTransactions(pool), options)] });
    return {
      ...(await connect('v2 in 2026', target)),
      released: () => released,
      amounts: async () => (await observer.query('select amount from entries')).rows.map(({ amount }) => amount),
    };
  }

  test('is committed by a good result, and rolled back by one that fails `output`', async () => {
    const { call, amounts, released } = await ledger();
    expect((await call('pay', PAYMENT)).structuredContent).toEqual({ balance: 5 });
    expect(codeOf(await call('pay', { ...PAYMENT, requestId: 'r-2', amount: -9 }))).toBe('internal');
    expect([await amounts(), released()]).toEqual([[5], 2]);
  });

  test('fails the call when the database refuses the commit', async () => {
    const { call, amounts, released } = await ledger();
    await call('pay', PAYMENT);
    expect(codeOf(await call('pay', { ...PAYMENT, requestId: 'r-2' }))).toBe('internal');
    expect([await amounts(), released()]).toEqual([[5], 2]);
  });

  test('fails the call when a failed statement was caught', async () => {
    const careless: Middleware = ({ service }, next) => next().finally(() => service.db.query('oops').catch(() => {}));
    const { call, amounts } = await ledger({ middleware: [careless] });
    expect([codeOf(await call('pay', PAYMENT)), await amounts()]).toEqual(['internal', []]);
  });

  test('is rolled back when the call is refused, and never begun for bad input', async () => {
    const { call, released } = await ledger({ authorize: () => false });
    expect([codeOf(await call('pay', {})), released()]).toEqual(['invalid_arguments', 0]);
    expect([codeOf(await call('pay', PAYMENT)), released()]).toEqual(['forbidden', 1]);
  });

  test('is rolled back when the method ends after its time-out', async () => {
    const held = gate();
    const { call, amounts, released } = await ledger({ middleware: held.middleware, timeoutMs: 2000 });
    expect(codeOf(await call('pay', PAYMENT))).toBe('timeout');
    await expect.poll(() => held.written).toBe(1);
    expect(released()).toBe(0);
    held.open();
    await expect.poll(released).toBe(1);
    expect(await amounts()).toEqual([]);
  });

  test('of a retry is let go at once, while the retry waits for the first call', async () => {
    const held = gate();
    const { call, amounts, released } = await ledger({ middleware: held.middleware });
    const first = call('pay', PAYMENT);
    await expect.poll(() => held.written).toBe(1);
    const retry = call('pay', PAYMENT);
    await expect.poll(released).toBe(1);
    expect(await amounts()).toEqual([]);
    held.open();
    const results = [await first, await retry, await call('pay', PAYMENT)];
    expect(results.map((result) => result.structuredContent.balance)).toEqual([5, 5, 5]);
    expect([await amounts(), held.written, released()]).toEqual([[5], 1, 3]);
  });

  test('holds its notifications, so that a subscriber reads what was committed', async () => {
    const held = gate();
    const { call, client, subscribe, notifications } = await ledger({ middleware: held.middleware });
    const uri = 'ledger://accounts/ada';
    const updates = () => notifications.filter(({ method }) => method === 'notifications/resources/updated');
    const read = async () => ((await client.readResource({ uri })).contents[0] as any).text;
    await subscribe(uri);
    const paying = call('pay', PAYMENT);
    await expect.poll(() => held.written).toBe(1);
    expect([await read(), updates()]).toEqual(['{"balance":0}', []]);
    held.open();
    await expect.poll(updates).toHaveLength(1);
    expect(await read()).toBe('{"balance":5}');
    await paying;
  });
});
