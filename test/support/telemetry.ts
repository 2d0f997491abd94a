import { MetricReader } from '@opentelemetry/sdk-metrics';

/** Gives the OpenTelemetry SDK's metrics when it is asked. */
export class PullingReader extends MetricReader {
  protected async onForceFlush() {}
  protected async onShutdown() {}

  async metric(name: string): Promise<any> {
    const { scopeMetrics } = (await this.collect()).resourceMetrics;
    return scopeMetrics.flatMap(({ metrics }) => metrics).find(({ descriptor }) => descriptor.name === name);
  }
}
