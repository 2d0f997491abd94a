import type { SavedExchange } from '../core/exchange.js';
import type { Json, JsonObject } from '../core/json.js';
import type { Outcome } from '../core/outcome.js';
import type { Answers, RunEvent, RunOrigin, RunState, RunView } from '../core/run.js';
import type { RunRecord } from '../store/run-records.types.js';

// These shapes are stored. A change to one needs a migration.

export interface StoredState extends RunState {
  /** It keeps a journal, so another process can start its method again. */
  readonly resumable: boolean;
  readonly retentionMs: number;
  /** How often a process died while it held the run. */
  readonly crashes: number;
  /** Its holder gave it up on purpose. */
  readonly handedOver?: boolean;
  /** An earlier start of its method was cut off at work, so no later start can say that nothing was done. */
  readonly mayHaveActed?: boolean;
}

export type JournalEntry =
  | { readonly type: 'asked'; readonly key: string; readonly question: string }
  | { readonly type: 'answer'; readonly key: string; readonly answer: JsonObject }
  | { readonly type: 'step'; readonly key: string; readonly result?: Json }
  | { readonly type: 'signal'; readonly name: string; readonly value: Json };

export type Entry = JournalEntry | RunEvent;

/** What reaches a run from outside. `abort` says that its caller left; `cancel` asks for its end. */
export type Message =
  | { readonly type: 'answer'; readonly answers: Answers; readonly from: SavedExchange }
  | { readonly type: 'signal'; readonly name: string; readonly value: Json }
  | { readonly type: 'abort' | 'cancel' };

/** For shapes that are JSON, but that TypeScript cannot see to be. */
export function asJson(value: object): Json {
  return value as Json;
}

export function stateOf(record: RunRecord): StoredState {
  return record.state as unknown as StoredState;
}

export function viewOf(record: RunRecord): RunView {
  const { id, owner, handler: handlerId, version, createdAt, updatedAt, expiresAt } = record;
  const { status, asks, asked, task, progress, lastEvent, outcome } = stateOf(record);
  const origin = record.origin as unknown as RunOrigin;
  const keyed = record.key !== null;
  return {
    id,
    owner,
    handlerId,
    origin,
    keyed,
    version,
    createdAt,
    updatedAt,
    expiresAt,
    status,
    asks,
    asked,
    task,
    progress,
    lastEvent,
    outcome,
  };
}

/** Whether a run goes on when its request is cancelled, because a caller can come back to it. */
export function outlastsCaller({ keyed, task, origin }: Pick<RunView, 'keyed' | 'task' | 'origin'>): boolean {
  return keyed || task || origin.streamed;
}

export function finishedState(state: StoredState, outcome: Outcome): StoredState {
  const status = !outcome.failure ? 'completed' : outcome.failure.kind === 'cancelled' ? 'cancelled' : 'failed';
  return { ...state, status, asks: {}, outcome };
}
