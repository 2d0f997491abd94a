import { context, propagation, trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { expect, onTestFinished, test } from 'vitest';
import { testApp } from '../support/apps.js';
import { hasPostgres, startPostgres } from '../support/servers.js';
import { Desk, message, serveDesk, skill, stateOf, wire } from './support.js';

test("a request has a span in its caller's trace", async () => {
  const exporter = new InMemorySpanExporter();
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
  onTestFinished(() => [trace, context, propagation].forEach((api) => api.disable()));
  const traceId = 'a'.repeat(32);
  const { send, rpc } = wire((await serveDesk()).url, 'clerk', { traceparent: `00-${traceId}-${'b'.repeat(16)}-01` });
  await send('x', skill('lookup'));
  await rpc('GetTask', { id: 'none' });
  const spans = exporter.getFinishedSpans().filter(({ name }) => name.startsWith('a2a '));
  expect(spans.map((span) => [span.name, span.spanContext().traceId, span.attributes['error.type']])).toEqual([
    ['a2a SendMessage', traceId, undefined],
    ['a2a GetTask', traceId, 'TaskNotFoundError'],
  ]);
});

test('an app that serves no HTTP starts no agent', async () => {
  const { app } = testApp({ services: [new Desk()] });
  await app.connect({ start: async () => {}, send: async () => {}, close: async () => {} });
  expect(await app.runtime.agent.ifOpened()).toBeUndefined();
  await app.start();
  expect(app.runtime.agent.value).toBeDefined();
});

test.runIf(hasPostgres())(
  'while the database is away a send gets a 503, and its retry runs once',
  { timeout: 60_000 },
  async () => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.stop());
    const { post, open, desk } = await serveDesk({ store: await postgres.createDatabase() });
    const sent = message('x', skill('lookup'));
    await postgres.down();
    const { status, headers } = await open('SendMessage', { message: sent });
    expect([status, headers.get('retry-after')]).toEqual([503, '1']);
    await postgres.up();
    await expect.poll(async () => stateOf(await post(sent)), { timeout: 20_000 }).toBe('COMPLETED');
    expect(desk.done).toEqual(['lookup']);
  },
);
