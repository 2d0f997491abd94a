import { refusal } from '../core/errors.js';
import type { RunRecord, RunRecords } from '../store/run-records.types.js';
import { asJson, finishedState, stateOf } from './stored-run.js';

/** The oldest are kept: those were under way when the store went, and the later ones never reached it. */
const MOST_KEPT = 1000;
const NOT_STARTED = refusal('unavailable', "The server's store failed before the call began. Nothing has run.");

type FalseStart = Pick<RunRecord, 'id' | 'createdAt'>;

/**
 * Runs whose first write failed, and yet may have been made. Their callers were told that nothing had happened, so
 * such a record must neither keep its key nor be recovered.
 */
export class FalseStarts {
  readonly #noted = new Set<FalseStart>();

  constructor(
    private readonly records: RunRecords,
    private readonly isLive: (id: string) => boolean,
  ) {}

  note({ id, createdAt }: FalseStart): void {
    if (this.#noted.size < MOST_KEPT) this.#noted.add({ id, createdAt });
  }

  /** Ends those that were stored after all. Rejects while the store fails, and keeps the rest for the next time. */
  async undo(): Promise<void> {
    await Promise.all(Array.from(this.#noted, (start) => this.#undo(start).then(() => this.#noted.delete(start))));
  }

  async #undo({ id, createdAt }: FalseStart): Promise<void> {
    const record = await this.records.get(id);
    // An id can come from the caller, whose retry may have made a real run of it.
    if (record?.createdAt !== createdAt || record.version > 0 || record.fence > 1 || this.isLive(id)) return;
    const state = finishedState(stateOf(record), { failure: NOT_STARTED });
    await this.records.update(id, record.fence, {
      ...record,
      key: null,
      finished: true,
      listed: false,
      status: state.status,
      state: asJson(state),
      version: 1,
      entries: [],
      consumed: [],
      release: false,
    });
  }
}
