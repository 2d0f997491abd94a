import type { Json } from '../core/json.js';
import type { FirstWrite } from '../core/run.js';

/** One run as it is stored. The store does not look inside `origin` and `state`. Times are epoch milliseconds. */
export interface RunRecord {
  readonly id: string;
  readonly owner: string;
  readonly handler: string;
  /** A digest of the owner, the handler and the idempotency key. No two unexpired runs of an app share one. */
  readonly key: string | null;
  readonly status: string;
  /** A finished run has no lease and takes no more writes or messages. */
  readonly finished: boolean;
  /** Whether `list` returns it. */
  readonly listed: boolean;
  /** What started the run. Written once. */
  readonly origin: Json;
  readonly state: Json;
  /** Chosen by the holder, and greater with each write. */
  readonly version: number;
  /** Grows by one each time that the run is claimed. A write with an older one is refused. */
  readonly fence: number;
  readonly createdAt: number;
  readonly updatedAt: number;
  /** After this a finished run no longer exists for any reader. An unfinished one never expires. */
  readonly expiresAt: number;
}

/** What the holder appends to a run: step results, answers, and the events that a stream replays. */
export interface RunEntry {
  /** Chosen by the holder: 1, 2, 3… */
  readonly seq: number;
  readonly payload: Json;
}

/** What another process leaves for a run's holder. */
export interface RunMessage {
  readonly id: string;
  readonly runId: string;
  readonly payload: Json;
}

export type RunChange = Pick<
  RunRecord,
  'key' | 'status' | 'finished' | 'listed' | 'state' | 'version' | 'updatedAt' | 'expiresAt'
> & {
  /** Appended in the same transaction. An entry that is already there is left alone. */
  readonly entries: readonly RunEntry[];
  /** Ids of messages, deleted in the same transaction. */
  readonly consumed: readonly string[];
  /** Ends the lease now, so that another process can claim the run. */
  readonly release: boolean;
};

/**
 * Every method resolves only when its write is durable, and is safe to repeat after a lost reply.
 * Leases are timed by the database's clock. Methods reject with a `StoreError`.
 */
export interface RunRecords {
  /** Stores a run with a lease, or returns the run that already has its id or its key. */
  create(
    record: RunRecord,
    leaseMs: number,
    firstWrite?: FirstWrite,
  ): Promise<{ readonly created: boolean; readonly record: RunRecord }>;
  get(id: string): Promise<RunRecord | undefined>;
  /** Like `get`, and marks an unfinished run as watched, so that its holder learns of it with the next write. */
  watch(id: string): Promise<RunRecord | undefined>;
  /** An owner's listed runs, newest first, starting after the given one. */
  list(owner: string, limit: number, after?: Pick<RunRecord, 'createdAt' | 'id'>): Promise<RunRecord[]>;
  /** Resolves to `undefined` if the fence is not the current one. Repeating the write that finished a run succeeds. */
  update(id: string, fence: number, change: RunChange): Promise<{ readonly watched: boolean } | undefined>;
  entries(id: string, afterSeq: number): Promise<RunEntry[]>;
  /** Leaves a message. Resolves to false if the run is unknown or finished. */
  post(message: RunMessage): Promise<boolean>;
  /** The messages of the runs that this store instance holds, oldest first. */
  inbox(): Promise<RunMessage[]>;
  /** Extends the leases that this store instance holds among `ids`, and returns the ids of those. */
  renew(ids: readonly string[], leaseMs: number): Promise<string[]>;
  /**
   * Takes over up to `limit` unfinished runs whose lease has ended, with a new fence. Two claimants never get the same.
   * With `onlyReleased`, it takes only those that their holders gave up.
   */
  claimExpired(limit: number, leaseMs: number, onlyReleased?: boolean): Promise<RunRecord[]>;
}
