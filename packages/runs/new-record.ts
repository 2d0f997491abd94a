import { saveExchange } from '../core/exchange.js';
import type { Json } from '../core/json.js';
import type { Call } from '../core/pipeline/call.js';
import type { RunOrigin } from '../core/run.js';
import { telemetry } from '../core/telemetry/index.js';
import type { RunRecord } from '../store/run-records.types.js';
import type { RunSettings } from './settings.js';
import { asJson, type StoredState } from './stored-run.js';

function retentionOf({ key, options }: Call, { retentionMs, askTimeoutMs }: RunSettings): number {
  // A caller's wish never shortens the life of a key.
  if (key) return retentionMs;
  return options.as ? Math.min(options.retentionMs ?? retentionMs, retentionMs) : askTimeoutMs;
}

export function newRecord(call: Call, settings: RunSettings): RunRecord {
  const { handler, exchange, options } = call;
  const origin: RunOrigin = {
    ...saveExchange(exchange),
    args: call.rawArgs as Json,
    streamed: options.as === 'streamed',
    trace: telemetry()?.carrier(),
  };
  const state: StoredState = {
    status: 'working',
    asks: {},
    asked: 0,
    task: options.as === 'task',
    lastEvent: 0,
    resumable: handler.resumable === true,
    retentionMs: retentionOf(call, settings),
    crashes: 0,
  };
  const now = Date.now();
  return {
    id: call.runId,
    owner: exchange.caller.owner,
    handler: handler.id,
    key: call.key ?? null,
    status: state.status,
    finished: false,
    listed: state.task,
    origin: asJson(origin),
    state: asJson(state),
    version: 0,
    fence: 1,
    createdAt: now,
    updatedAt: now,
    expiresAt: now + state.retentionMs,
  };
}
