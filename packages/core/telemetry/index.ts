import type { Telemetry } from './otel.js';

export type { Carrier, Fault, Operation, Telemetry } from './otel.js';

/** Where every copy of `@opentelemetry/api` keeps the SDK. Asking the API instead would cost each start 20 ms. */
const REGISTRY = Symbol.for('opentelemetry.js.api.1');

type Registry = { readonly trace?: unknown; readonly metrics?: unknown; readonly propagation?: unknown };

let loaded: Telemetry | undefined;
let loading: Promise<Telemetry> | undefined;

function hasSdk(): boolean {
  const registry = (globalThis as { [REGISTRY]?: Registry })[REGISTRY];
  return registry !== undefined && (registry.trace ?? registry.metrics ?? registry.propagation) !== undefined;
}

/** `undefined`, and nothing is loaded, unless the program has registered an OpenTelemetry SDK. */
export function loadTelemetry(): Promise<Telemetry> | undefined {
  if (!hasSdk()) return undefined;
  return (loading ??= import('./otel.js').then(({ Telemetry }) => (loaded = new Telemetry())));
}

/** The same without waiting, so an SDK that is registered after the app starts misses the first few requests. */
export function telemetry(): Telemetry | undefined {
  return loadTelemetry() && loaded;
}
