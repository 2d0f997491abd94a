import { InMemorySpanExporter } from '@opentelemetry/sdk-trace-node';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { PullingReader } from '../test/support/telemetry.js';
import { modern } from '../test/support/wire.js';
import { startTelemetry, stockApp } from './observability.js';

test('a call leaves a span, a duration and a log line that belong together', async () => {
  const [exporter, reader] = [new InMemorySpanExporter(), new PullingReader()];
  const traces = startTelemetry(exporter, reader);
  const lines: string[] = [];
  const app = stockApp(pino({}, { write: (line) => void lines.push(line) }));
  onTestFinished(() => app.close());
  await modern((await app.listen({ port: 0 })).url, 'tools/call', { name: 'count', arguments: { sku: 'A-1' } });

  await traces.forceFlush();
  const [span] = exporter.getFinishedSpans();
  expect(span).toMatchObject({ name: 'tools/call count', attributes: { 'stock.sku': 'A-1' } });
  expect(JSON.parse(lines.at(-1)!)).toMatchObject({
    msg: 'Counting',
    sku: 'A-1',
    traceId: span!.spanContext().traceId,
    requestId: span!.attributes['placard.request.id'],
  });
  expect((await reader.metric('mcp.server.operation.duration')).dataPoints).toMatchObject([{ value: { count: 1 } }]);
});
