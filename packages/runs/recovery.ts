import type { Catalog } from '../core/catalog/catalog.js';
import { INTERRUPTED, refusal } from '../core/errors.js';
import { absentExchange } from '../core/exchange.js';
import { Call, type CallHost } from '../core/pipeline/call.js';
import type { Pipeline } from '../core/pipeline/pipeline.js';
import type { RunRecord } from '../store/run-records.types.js';
import { unknownOutcome } from './key-fate.js';
import { Lease } from './lease.js';
import { LiveRun, type RunHolder } from './live-run.js';
import { RunWriter } from './run-writer.js';
import { asJson, finishedState, stateOf, viewOf, type Message } from './stored-run.js';

/** A run that kills its process every time must not go round for ever. */
const MOST_CRASHES = 10;

export interface Recovery {
  readonly holder: RunHolder;
  readonly live: Map<string, LiveRun>;
  readonly host: CallHost;
  readonly pipeline: Pipeline;
  catalog(): Catalog;
}

async function markInterrupted({ holder, host }: Recovery, record: RunRecord): Promise<void> {
  const failure = refusal('interrupted', INTERRUPTED);
  const state = finishedState(stateOf(record), { failure: record.key ? unknownOutcome(failure) : failure });
  const fields = { runId: record.id, handler: record.handler };
  const writer: RunWriter = new RunWriter(holder.records, record, 0, {
    snapshot: () => ({ state: { ...state, handedOver: undefined }, key: record.key }),
    written: (stored, watched) => holder.changed(viewOf(stored), watched),
    // Its new lease runs out, and it is claimed again.
    stalled: () => writer.stop(),
    lost: (err) => host.logger.error({ ...fields, err }, 'An interrupted run could not be marked'),
  });
  if (await writer.save()) host.logger.warn(fields, 'A run was interrupted, and its outcome is unknown');
}

async function revive(recovery: Recovery, record: RunRecord, heldUntil: number): Promise<LiveRun | undefined> {
  const { holder, host } = recovery;
  const { handedOver, ...state } = stateOf(record);
  const crashes = state.crashes + (handedOver ? 0 : 1);
  const handler = recovery.catalog().handlers.get(record.handler);
  if (!handler?.resumable || !state.resumable || crashes > MOST_CRASHES) {
    await markInterrupted(recovery, record);
    return undefined;
  }
  const { origin } = viewOf(record);
  const as = origin.streamed ? 'streamed' : state.task ? 'task' : undefined;
  const call = new Call(host, handler, origin.args, absentExchange(origin), { as, runId: record.id });
  call.key = record.key ?? undefined;
  const entries = await holder.records.entries(record.id, 0);
  const run = new LiveRun(
    holder,
    call,
    { ...record, state: asJson({ ...state, crashes }) },
    new Lease(heldUntil),
    entries,
  );
  // The count of crashes is stored before the method can cause another.
  return (await run.save()) ? run : undefined;
}

/** Starts the claimed runs again where that is allowed, and ends the others as interrupted. */
export async function recover(recovery: Recovery, claimed: readonly RunRecord[], heldUntil: number): Promise<void> {
  const { holder, host, live, pipeline } = recovery;
  // This process's own lease has run out, so its method has the old fence.
  for (const { id } of claimed) live.get(id)?.lose();
  const runs = (await Promise.all(claimed.map((record) => revive(recovery, record, heldUntil)))).filter((run) => !!run);
  if (runs.length === 0) return;

  const messages = await holder.records.inbox();
  for (const run of runs) {
    live.set(run.view.id, run);
    pipeline.resume(run.call, run, run.view.origin.trace);
    host.logger.info(run.call.logFields, 'A run was resumed');
  }
  // In the same turn, so a cancel that waited in the inbox comes before the method.
  for (const { id, runId, payload } of messages) live.get(runId)?.receive(payload as Message, { id });
}
