import type { Caller } from '../caller.js';
import { Refusal, shuttingDown } from '../errors.js';
import { Tally } from '../tally.js';

export interface WorkloadLimits {
  readonly maxConcurrentCalls: number;
  readonly maxParked: number;
  readonly maxParkedPerCaller: number;
}

/** What limits count by. Anonymous callers are told apart by address, as far as that goes. */
export function limitKey({ owner, address, network = address, transport }: Caller): string {
  return owner || (network ?? transport);
}

/** Counts the calls that work and the calls that are parked, and refuses what goes past a cap. */
export class Workload {
  working = 0;
  #draining = false;
  #onIdle: (() => void) | undefined;
  readonly #parkedByCaller = new Tally();

  constructor(private readonly limits: WorkloadLimits) {}

  get parked(): number {
    return this.#parkedByCaller.total;
  }

  admit(): void {
    if (this.#draining) throw shuttingDown();
    if (this.working >= this.limits.maxConcurrentCalls)
      throw new Refusal('overloaded', 'The server is busy. Try again.');
    this.working++;
  }

  /** For work that was admitted earlier, and so is never refused. */
  rejoin(): void {
    this.working++;
  }

  leave(): void {
    if (--this.working === 0) this.#onIdle?.();
  }

  /** Moves a working call to the parked ones. Returns the function that moves it back. */
  park(caller: Caller, capped: boolean): () => void {
    const key = limitKey(caller);
    const own = this.#parkedByCaller.of(key);
    if (capped && (this.parked >= this.limits.maxParked || own >= this.limits.maxParkedPerCaller)) {
      throw new Refusal(
        'overloaded',
        'Too many calls are waiting for an answer. Finish or cancel some, and try again.',
      );
    }
    this.#parkedByCaller.add(key, 1);
    this.leave();
    return () => {
      this.rejoin();
      this.#parkedByCaller.add(key, -1);
    };
  }

  /** Refuses new calls. Resolves when none is working, or after `timeoutMs`. */
  drain(timeoutMs: number): Promise<void> {
    this.#draining = true;
    return new Promise((resolve) => {
      if (this.working === 0) return resolve();
      const timer = setTimeout(resolve, timeoutMs);
      this.#onIdle = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}
