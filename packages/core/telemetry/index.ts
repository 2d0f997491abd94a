import { Telemetry } from './otel.js';

export type { Carrier, Fault, Operation } from './otel.js';

/** Where every copy of `@opentelemetry/api` keeps the SDK. The API itself has no way to ask whether there is one. */
const REGISTRY = Symbol.for('opentelemetry.js.api.1');

type Registry = { readonly trace?: unknown; readonly metrics?: unknown; readonly propagation?: unknown };

const shared = new Telemetry();

/** `undefined` unless the program has registered an OpenTelemetry SDK, so that a request then builds nothing for it. */
export function telemetry(): Telemetry | undefined {
  const registry = (globalThis as { [REGISTRY]?: Registry })[REGISTRY];
  return registry && (registry.trace ?? registry.metrics ?? registry.propagation) ? shared : undefined;
}
