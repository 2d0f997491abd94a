import { setTimeout as delay } from 'node:timers/promises';
import { LONGEST_TIMER_MS } from '../core/timers.js';

/** Stops waiting for `promise` when the signal aborts. The work behind it goes on. */
export function abortable<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort, { once: true });
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Rejects with the signal's own reason, as every other wait here does. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  await delay(Math.min(ms, LONGEST_TIMER_MS), undefined, { signal }).catch(() => signal?.throwIfAborted());
}

/** A signal that aborts with the caller's, or after a silence. */
export class Deadline {
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  readonly #timer: NodeJS.Timeout;
  readonly #outer: AbortSignal | undefined;
  readonly #follow = (): void => this.#controller.abort(this.#outer?.reason);
  #pauses = 0;

  constructor(
    readonly ms: number,
    private readonly expired: () => Error,
    outer?: AbortSignal,
  ) {
    this.#timer = setTimeout(() => this.#pauses || this.expire(), Math.min(ms, LONGEST_TIMER_MS));
    this.#outer = outer;
    if (outer?.aborted) this.#follow();
    outer?.addEventListener('abort', this.#follow, { once: true });
  }

  expire(): void {
    this.#controller.abort(this.expired());
  }

  /** Starts the time anew. */
  touch(): void {
    this.#timer.refresh();
  }

  /** The time does not run during `work`. */
  async pause<T>(work: () => Promise<T>): Promise<T> {
    this.#pauses++;
    try {
      return await work();
    } finally {
      this.#pauses--;
      this.touch();
    }
  }

  end(): void {
    clearTimeout(this.#timer);
    this.#outer?.removeEventListener('abort', this.#follow);
  }
}
