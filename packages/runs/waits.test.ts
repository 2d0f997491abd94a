import { once } from 'node:events';
import { Prompt, Skill, Tool, type Context, type SkillMessage } from 'placard';
import { harness } from 'placard/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { serve } from '../../test/support/apps.js';
import { FORMS, legacySession, messagesOf, modern } from '../../test/support/wire.js';
import { opaqueSchema } from '../core/schema/index.js';

const never = () => new Promise<never>(() => {});

function toolOf(body: (ctx: Context) => unknown, options = {}) {
  class One {
    @Tool(options)
    go(_: object, ctx: Context) {
      return body(ctx);
    }
  }
  return new One();
}

test('the losers of a race end with the call, so that nothing holds on to it', async () => {
  const ended: string[] = [];
  const tool = toolOf((ctx) =>
    Promise.race([
      ctx.confirm('Go?'),
      ctx.waitFor('approval', z.boolean()).finally(() => ended.push('wait')),
      ctx.visit('https://example.com', 'Visit', { until: () => false }).finally(() => ended.push('visit')),
    ]),
  );
  const app = harness(tool, { answers: ({ kind }) => kind === 'confirm' || never() });
  expect(await app.call.go({})).toBe(true);
  await expect.poll(() => ended.toSorted()).toEqual(['visit', 'wait']);
});

test('a 2025 client is told to close the dialog of a question that lost a race', async () => {
  const tool = toolOf((ctx) => Promise.race([ctx.confirm('Go?'), ctx.waitFor('approval', z.string())]));
  const { app, url } = await serve({ services: [tool] });
  const session = await legacySession(url, { capabilities: FORMS });
  const stream = messagesOf(await session.send({ id: 1, method: 'tools/call', params: { name: 'go' } }));
  const { id } = (await stream.next()).value;
  await app.runs.signal(id.split(':')[0], 'approval', 'approved');
  expect((await stream.next()).value).toMatchObject({ method: 'notifications/cancelled', params: { requestId: id } });
  expect((await stream.next()).value.result.content).toMatchObject([{ text: 'approved' }]);
});

test('a visit ends at its time-out even if `until` never answers', async () => {
  let checks = 0;
  const until = () => checks++ > 0 && never();
  const tool = toolOf((ctx) => ctx.visit('https://example.com', 'Visit', { until, timeout: 1500 }));
  await expect(harness(tool, { answers: [true] }).call.go({})).rejects.toMatchObject({ code: 'unanswered' });
});

test('a step that is not awaited cannot end the process when its call is cut off', async () => {
  let stepped: Promise<unknown> | undefined;
  const tool = toolOf((ctx) => {
    stepped = once(ctx.signal, 'abort').then(() => void ctx.step('late', () => 1));
    return never();
  });
  await expect(harness(tool, { timeoutMs: 200 }).call.go({})).rejects.toMatchObject({ code: 'timeout' });
  // Vitest fails the run for a rejection that nobody handles.
  await stepped;
  await new Promise(setImmediate);
});

test('runs that are taken over are not refused by the cap on parked calls', async () => {
  const ids = new Set<string>();
  const tool = toolOf((ctx) => (ids.add(ctx.runId), ctx.waitFor('go', z.string())), { resumable: true });
  const limits = { maxParkedPerCaller: 2 };
  const app = harness(tool, { limits });
  const results = Promise.all([app.call.go({}), app.call.go({})]);
  await expect.poll(() => ids.size).toBe(2);
  for (const id of ids) await app.runs.signal(id, 'stored', null);
  limits.maxParkedPerCaller = 1;
  await app.restart();
  for (const id of ids) await app.runs.signal(id, 'unheard', null);
  for (const id of ids) await app.runs.signal(id, 'go', 'done');
  expect(await results).toEqual(['done', 'done']);
});

test('an answer of another kind that comes with the first request is no answer', async () => {
  const { url } = await serve({ services: [toolOf((ctx) => ctx.roots({ key: 'where' }))] });
  const params = { name: 'go', inputResponses: { where: { action: 'accept' } } };
  const { result } = await modern(url, 'tools/call', params, { capabilities: { roots: {} } });
  expect(result.inputRequests).toMatchObject({ where: { method: 'roots/list' } });
});

test('a method that changes its arguments is still joined by a retry', async () => {
  const change = async (target: any, ctx: Context) => {
    target.changed = true;
    await ctx.confirm('Go?');
    return 'done';
  };
  class Changer {
    @Tool() bare(args: object, ctx: Context) {
      return change(args, ctx);
    }
    @Tool({ input: z.object({ order: z.any() }) }) nested({ order }: { order?: any }, ctx: Context) {
      return change(order, ctx);
    }
    @Tool({ input: opaqueSchema({ type: 'object' }) }) mounted(args: object, ctx: Context) {
      return change(args, ctx);
    }
    @Prompt() prompt(args: object, ctx: Context) {
      return change(args, ctx);
    }
    @Skill({ id: 'talk', name: 'Talk', description: 'Talks', tags: ['talk'] })
    talk(message: SkillMessage, ctx: Context) {
      return change(message, ctx);
    }
  }
  const seen: unknown[] = [];
  const audit = ({ args }: any) => void seen.push(args);
  const { call } = harness(new Changer(), { answers: () => true, audit });
  for (const idempotencyKey of ['k', 'k']) {
    await call.bare({}, { idempotencyKey });
    await call.nested({ order: {} }, { idempotencyKey });
    await call.mounted({}, { idempotencyKey });
    await call.prompt({}, { idempotencyKey });
    await call.talk({ id: 'm', text: 'Hello', data: [], files: [] } as any, { idempotencyKey });
  }
  await expect.poll(() => seen).toHaveLength(10);
  expect(JSON.stringify(seen)).not.toContain('changed');
});
