// Closing an app, and giving it more than it can take.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { request, type ClientRequest } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Skill, Tool, type Context } from 'placard';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { silentLogger } from '../packages/core/logger.js';
import { StoreCalls } from '../packages/runs/store-calls.js';
import { serve } from './support/apps.js';
import { legacySession, modern, openModern, replyOf, TASKS } from './support/wire.js';

class Desk {
  readonly done: string[] = [];
  release!: () => void;
  readonly #released = new Promise<void>((resolve) => (this.release = resolve));

  constructor(private readonly stepMs = 0) {}

  @Tool()
  @Skill({ description: 'Answers at once' })
  quick() {
    return 'quick';
  }

  @Tool({ input: z.object({ key: z.string().optional() }), idempotencyKey: ({ key }) => key })
  async slow() {
    this.done.push('slow');
    await this.#released;
    return 'slow';
  }

  @Tool({ task: true, resumable: true })
  async march(_: object, ctx: Context) {
    for (let n = 0; n < 100; n++) await ctx.step('step', () => (this.done.push(String(n)), sleep(this.stepMs)));
    return 'arrived';
  }

  @Tool({ resumable: true })
  async waits(_: object, ctx: Context) {
    await ctx.step('begin', () => this.done.push(ctx.runId));
    return ctx.waitFor('go', z.boolean());
  }
}

const call = (url: string, name: string, args = {}) => modern(url, 'tools/call', { name, arguments: args });
const statusOf = async (url: string) => (await fetch(url)).status;

describe('close', () => {
  test('turns unready, refuses new calls, lets calls finish, and ends streams cleanly', async () => {
    const desk = new Desk();
    const { app, url } = await serve({ services: [desk] });
    const listening = await openModern(url, 'subscriptions/listen', { notifications: { toolsListChanged: true } });
    const stream = await (await legacySession(url)).stream();
    const calls = [call(url, 'slow'), call(url, 'slow', { key: 'k' })];
    await expect.poll(() => desk.done).toHaveLength(2);

    const closing = app.close({ timeout: 50_000 });
    expect([await statusOf(`${url}/readyz`), await statusOf(`${url}/healthz`)]).toEqual([503, 200]);
    const refused = await call(url, 'quick');
    expect([refused.status, refused.headers.get('retry-after'), refused.error.data.retryable]).toEqual([
      503,
      '1',
      true,
    ]);

    desk.release();
    for (const { result } of await Promise.all(calls)) expect(result.content[0].text).toBe('slow');
    // Reading a stream that was cut off would reject.
    expect((await replyOf(listening)).result.resultType).toBe('complete');
    expect(await stream.text()).toBe('');
    await closing;
    await expect(fetch(url)).rejects.toThrow('fetch failed');
  });

  test('still serves during its delay', async () => {
    const { app, url } = await serve({ services: [new Desk()] });
    await call(url, 'quick');
    void app.close({ delay: 4000 });
    const [readiness, reply] = await Promise.all([statusOf(`${url}/readyz`), call(url, 'quick')]);
    expect([readiness, reply.status]).toEqual([503, 200]);
  });

  test('tells the callers that it cannot wait for that their outcome is unknown', async () => {
    const desk = new Desk();
    const { app, url } = await serve({ services: [desk] });
    const calls = [call(url, 'slow'), call(url, 'slow', { key: 'k' }), call(url, 'waits')];
    await expect.poll(() => desk.done).toHaveLength(3);
    await app.close({ timeout: 50 });
    // The last goes on in another process, and has no key: sent again, it would run twice.
    const told = (await Promise.all(calls)).map(({ result, error }) => error?.data ?? result._meta['placard/error']);
    expect(told).toMatchObject(Array.from({ length: 3 }, () => ({ code: 'interrupted', retryable: false })));
  });

  test('moves a long resumable run between two steps', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'placard-drain-'));
    onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
    const [leaving, staying] = [new Desk(200), new Desk()];
    const options = { store: join(folder, 'store.db'), runs: { leaseMs: 3_600_000 } };
    const first = await serve({ services: [leaving], ...options });
    const second = await serve({ services: [staying], ...options });
    const { taskId } = (await modern(first.url, 'tools/call', { name: 'march' }, { capabilities: TASKS })).result;

    await first.app.close({ timeout: 5000 });
    const task = async () => (await modern(second.url, 'tasks/get', { taskId }, { capabilities: TASKS })).result.status;
    await expect.poll(task).toBe('completed');
    expect([...leaving.done, ...staying.done]).toEqual(Array.from({ length: 100 }, (_, n) => String(n)));
    expect(staying.done).not.toEqual([]);
  });
});

describe('overload', () => {
  test.each(['maxConcurrentCalls', 'maxPendingRequests'])(
    'past %s is shed with 503, but not a probe',
    async (limit) => {
      const desk = new Desk();
      const { url } = await serve({ services: [desk], limits: { [limit]: 2 } });
      const calls = [call(url, 'slow'), call(url, 'slow')];
      await expect.poll(() => desk.done).toHaveLength(2);
      const { status, headers } = await call(url, 'quick');
      expect([status, headers.get('retry-after'), await statusOf(`${url}/readyz`)]).toEqual([503, '1', 200]);

      desk.release();
      await Promise.all(calls);
      expect((await call(url, 'quick')).status).toBe(200);
    },
  );

  test('of large bodies is shed by what has arrived, while small ones are served', async () => {
    const limits = { maxBodyBytes: 100_000, maxBufferedBytes: 150_000 };
    const { url } = await serve({ services: [new Desk()], limits });
    const upload = (bytes: number) => {
      const headers = { 'content-type': 'application/json', 'content-length': 100_000 };
      const stalled = request(`${url}/mcp`, { method: 'POST', headers }).on('error', () => {});
      stalled.write(' '.repeat(bytes));
      onTestFinished(() => void stalled.destroy());
      return stalled;
    };
    const large = async () => (await call(url, 'quick', { padding: 'x'.repeat(90_000) })).status;

    await Promise.all([upload(1), upload(1)].map((each) => once(each, 'socket')));
    expect(await large()).toBe(200);
    // Of two bodies that arrive together either may be shed, so the heavy one is sent until it stays.
    const stay = (): ClientRequest => upload(90_000).on('response', () => (heavy = stay()));
    let heavy = stay();
    await expect.poll(large).toBe(503);
    for (const path of ['/a2a', '/a2a/message:send']) {
      const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body: ' '.repeat(90_000) };
      expect((await fetch(url + path, init)).status).toBe(503);
    }
    expect((await call(url, 'quick')).status).toBe(200);
    heavy.destroy();
    await expect.poll(large).toBe(200);
  });

  test('of the store is shed before it queues', async () => {
    const calls = new StoreCalls(silentLogger);
    const waiting = Array.from({ length: 2000 }, () => calls.run(() => sleep(0)));
    await expect(calls.run(() => sleep(0))).rejects.toMatchObject({ code: 'overloaded', retryable: true });
    await Promise.all(waiting);
    expect(await calls.run(async () => 'served')).toBe('served');
  });
});
