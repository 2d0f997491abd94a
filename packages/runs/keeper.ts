import type { Logger } from '../core/logger.js';
import type { RunRecord, RunRecords } from '../store/run-records.types.js';
import type { FalseStarts } from './false-starts.js';
import type { LiveRun } from './live-run.js';
import type { Message } from './stored-run.js';

const CLAIM_BATCH = 100;
const RETRY_MS = 250;

export interface KeeperOptions {
  readonly records: RunRecords;
  readonly live: ReadonlyMap<string, LiveRun>;
  readonly falseStarts: FalseStarts;
  readonly leaseMs: number;
  readonly logger: Logger;
  /** The store may have just come back. */
  readonly afterOutage: boolean;
  recover(records: readonly RunRecord[], heldUntil: number): Promise<void>;
}

/** Renews this process's leases, reads its runs' messages, and takes over the runs of processes that died. */
export class Keeper {
  readonly #timer: NodeJS.Timeout;
  #retry: NodeJS.Timeout | undefined;
  #renewing: Promise<void> | undefined;
  #recovering: Promise<void> | undefined;
  #beatAt = Date.now();
  /** Set from the end of an outage or a pause until the next search for lapsed leases. */
  #graceUntil: number | undefined;
  #searchAgain = false;
  #failing = false;
  #retired = false;
  #stopped = false;

  constructor(private readonly options: KeeperOptions) {
    if (options.afterOutage) this.#giveGrace();
    this.#timer = setInterval(() => this.beat(), options.leaseMs / 3).unref();
    this.beat();
  }

  beat(): void {
    if (this.#stopped) return;
    this.#searchAgain = true;
    this.#renewing ??= this.#guard(async () => {
      await this.#renew();
      await this.readInbox();
      await this.options.falseStarts.undo();
      this.#storeAnswered();
      // Apart from renewal, so that a long recovery cannot cost this process its leases.
      this.#recovering ??= this.#guard(() => this.#recover()).finally(() => (this.#recovering = undefined));
    }).finally(() => (this.#renewing = undefined));
  }

  async readInbox(): Promise<void> {
    const { records, live } = this.options;
    // During an outage, this is how an idle process learns of its end.
    if (live.size === 0 && !this.#failing) return;
    for (const { id, runId, payload } of await records.inbox()) live.get(runId)?.receive(payload as Message, { id });
  }

  /** Goes on renewing, but takes over no more runs. */
  retire(): void {
    this.#retired = true;
  }

  async stop(): Promise<void> {
    this.#retired = this.#stopped = true;
    clearInterval(this.#timer);
    clearTimeout(this.#retry);
    await this.#renewing;
    await this.#recovering;
  }

  async #renew(): Promise<void> {
    const { records, live, leaseMs } = this.options;
    if (live.size === 0) return;
    const runs = [...live];
    const heldUntil = Date.now() + leaseMs;
    const held = new Set(await records.renew([...live.keys()], leaseMs));
    for (const [id, run] of runs) {
      if (held.has(id)) run.lease.extend(heldUntil);
      else if (!run.isEnding && live.get(id) === run) run.lose();
    }
  }

  #storeAnswered(): void {
    // A host that freezes its process between requests must still get to recover runs, so a pause earns one grace.
    const wasPaused = Date.now() - this.#beatAt > this.options.leaseMs && this.#graceUntil === undefined;
    if (this.#failing || wasPaused) this.#giveGrace();
    if (this.#failing) this.options.logger.info({}, 'The store answers again');
    this.#failing = false;
    this.#beatAt = Date.now();
  }

  /** Nobody could renew while the store was away or the machine slept, so the others get a whole lease to do it. */
  #giveGrace(): void {
    this.#graceUntil = Date.now() + this.options.leaseMs;
  }

  async #recover(): Promise<void> {
    const { records, leaseMs } = this.options;
    while (this.#searchAgain && !this.#retired && !this.#failing) {
      this.#searchAgain = false;
      if (Date.now() >= (this.#graceUntil ?? 0)) this.#graceUntil = undefined;
      const heldUntil = Date.now() + leaseMs;
      const claimed = await records.claimExpired(CLAIM_BATCH, leaseMs, this.#graceUntil !== undefined);
      await this.options.recover(claimed, heldUntil);
      this.#searchAgain ||= claimed.length === CLAIM_BATCH;
    }
  }

  async #guard(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (err) {
      if (!this.#failing) this.options.logger.error({ err }, 'Leases cannot be kept while the store fails');
      this.#failing = true;
      clearTimeout(this.#retry);
      this.#retry = setTimeout(() => this.beat(), RETRY_MS).unref();
    }
  }
}
