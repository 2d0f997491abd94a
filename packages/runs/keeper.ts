import type { Logger } from '../core/logger.js';
import type { RunRecord, RunRecords } from '../store/run-records.types.js';
import type { LiveRun } from './live-run.js';
import type { Message } from './stored-run.js';

const CLAIM_BATCH = 100;

export interface KeeperOptions {
  readonly records: RunRecords;
  readonly live: ReadonlyMap<string, LiveRun>;
  readonly leaseMs: number;
  readonly logger: Logger;
  recover(records: readonly RunRecord[]): Promise<void>;
}

/** Renews this process's leases, reads its runs' messages, and takes over the runs of processes that died. */
export class Keeper {
  readonly #timer: NodeJS.Timeout;
  #renewing: Promise<void> | undefined;
  #recovering: Promise<void> | undefined;
  #recoverAfter = 0;
  #failing = false;
  #stopped = false;

  constructor(private readonly options: KeeperOptions) {
    this.#timer = setInterval(() => this.beat(), options.leaseMs / 3).unref();
    this.beat();
  }

  beat(): void {
    this.#renewing ??= this.#guard(async () => {
      await this.#renew();
      await this.readInbox();
      // Apart from renewal, so that a long recovery cannot cost this process its leases.
      this.#recovering ??= this.#guard(() => this.#recover()).finally(() => (this.#recovering = undefined));
    }).finally(() => (this.#renewing = undefined));
  }

  async readInbox(): Promise<void> {
    const { records, live } = this.options;
    if (live.size === 0) return;
    for (const { id, runId, payload } of await records.inbox()) live.get(runId)?.receive(payload as Message, { id });
  }

  /** Goes on renewing, but takes over no more runs. */
  retire(): void {
    this.#stopped = true;
  }

  async stop(): Promise<void> {
    this.retire();
    clearInterval(this.#timer);
    await this.#renewing;
    await this.#recovering;
  }

  async #renew(): Promise<void> {
    const { records, live, leaseMs } = this.options;
    if (live.size === 0) return;
    const runs = [...live];
    const held = new Set(
      await records.renew(
        runs.map(([id]) => id),
        leaseMs,
      ),
    );
    for (const [id, run] of runs) if (!held.has(id) && !run.isEnding && live.get(id) === run) run.lose();
  }

  async #recover(): Promise<void> {
    const { records, leaseMs } = this.options;
    while (!this.#stopped && performance.now() >= this.#recoverAfter) {
      const claimed = await records.claimExpired(CLAIM_BATCH, leaseMs);
      this.#failing = false;
      await this.options.recover(claimed);
      if (claimed.length < CLAIM_BATCH) return;
    }
  }

  async #guard(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (err) {
      // Nobody could renew while the store was away, so the other holders get a whole lease to come back.
      this.#recoverAfter = performance.now() + this.options.leaseMs;
      if (!this.#failing) this.options.logger.error({ err }, 'Leases cannot be kept while the store fails');
      this.#failing = true;
    }
  }
}
