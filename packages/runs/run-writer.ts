import { setImmediate as nextTurn } from 'node:timers/promises';
import pRetry from 'p-retry';
import type { RunEntry, RunRecord, RunRecords } from '../store/run-records.types.js';
import { StoreError } from '../store/store-error.js';
import { asJson, type Entry, type StoredState } from './stored-run.js';

/** Attempts after which a write counts as stalled, so that waiting callers are told. */
const PATIENT_ATTEMPTS = 3;

export interface Snapshot {
  readonly state: StoredState;
  readonly key: string | null;
}

export interface WriterEvents {
  /** What to write now. */
  snapshot(): Snapshot;
  written(record: RunRecord, watched: boolean): void;
  /** The write has failed a few times and is still being tried. */
  stalled(record: RunRecord, error: unknown): void;
  /** Another process has the run, or the store will never take this write. */
  lost(error?: unknown): void;
}

/** Writes one run's changes in order, with those of one turn of the event loop together. */
export class RunWriter {
  #entries: RunEntry[] = [];
  #consumed: string[] = [];
  #last: Promise<unknown> = Promise.resolve();
  #queued: Promise<boolean> | undefined;
  #stopped = false;

  constructor(
    private readonly records: RunRecords,
    /** As last stored. */
    public record: RunRecord,
    private seq: number,
    private readonly events: WriterEvents,
  ) {}

  get backlog(): number {
    return this.#entries.length;
  }

  /** Adds an entry to the next write. Returns its `seq`. */
  append(entry: (seq: number) => Entry): number {
    const seq = ++this.seq;
    this.#entries.push({ seq, payload: asJson(entry(seq)) });
    return seq;
  }

  consume(messageId: string): void {
    this.#consumed.push(messageId);
  }

  /** Resolves to whether all changes so far are stored, which also proves that this process still holds the run. */
  save(): Promise<boolean> {
    this.#last = this.#queued ??= this.#last.then(async () => {
      await nextTurn();
      this.#queued = undefined;
      return this.#write();
    });
    return this.#queued;
  }

  stop(): void {
    this.#stopped = true;
  }

  async #write(): Promise<boolean> {
    if (this.#stopped) return this.record.finished;
    const { state, key } = this.events.snapshot();
    const now = Date.now();
    const finished = state.outcome !== undefined;
    const release = state.handedOver === true;
    const fields = {
      key,
      finished,
      status: state.status,
      listed: state.task,
      state: asJson(state),
      version: this.record.version + 1,
      updatedAt: now,
      expiresAt: now + state.retentionMs,
    };
    const next = { ...this.record, ...fields };
    const change = { ...fields, entries: this.#entries, consumed: this.#consumed, release };
    this.#entries = [];
    this.#consumed = [];
    const update = (): ReturnType<RunRecords['update']> => this.records.update(next.id, next.fence, change);
    try {
      const stored = await update().catch(() => this.#retry(update, next));
      if (!stored) return this.#lose();
      this.record = next;
      this.#stopped ||= finished || release;
      this.events.written(next, stored.watched);
      return true;
    } catch (error) {
      return this.#lose(error);
    }
  }

  /** A result that was reached must not be dropped because the database was away. */
  #retry<T>(update: () => Promise<T>, next: RunRecord): Promise<T> {
    return pRetry(update, {
      retries: Infinity,
      minTimeout: 100,
      maxTimeout: 1000,
      unref: true,
      shouldRetry: ({ error }) => !this.#stopped && error instanceof StoreError && error.transient,
      onFailedAttempt: ({ error, attemptNumber }) => {
        if (attemptNumber >= PATIENT_ATTEMPTS) this.events.stalled(next, error);
      },
    });
  }

  #lose(error?: unknown): false {
    this.#stopped = true;
    this.events.lost(error);
    return false;
  }
}
