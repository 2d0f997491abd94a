import { metrics, trace } from '@opentelemetry/api';
import { MeterProvider, type MetricReader } from '@opentelemetry/sdk-metrics';
import { BatchSpanProcessor, NodeTracerProvider, type SpanExporter } from '@opentelemetry/sdk-trace-node';
import { createApp, Tool, type App, type Context, type Logger } from 'placard';
import { z } from 'zod';

const Item = z.object({ sku: z.string() });

export class Stock {
  @Tool({ description: 'Count an item', input: Item, readOnly: true })
  count({ sku }: z.infer<typeof Item>, ctx: Context): number {
    trace.getActiveSpan()?.setAttribute('stock.sku', sku);
    ctx.log.info('Counting', { sku });
    return 3;
  }
}

export function startTelemetry(exporter: SpanExporter, reader: MetricReader): NodeTracerProvider {
  const traces = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] });
  traces.register();
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  return traces;
}

export function stockApp(logger: Logger): App {
  return createApp({ name: 'stock', version: '1.0.0', description: 'Counts items', services: [new Stock()], logger });
}
