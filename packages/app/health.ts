import type { Logger } from '../core/logger.js';

/** Anyone may probe, so a verdict stands for this long, however many ask. */
const VERDICT_MS = 1000;
const DEFAULT_TIMEOUT_MS = 2000;

/** Fails by returning `false`, by throwing, or by taking too long. `signal` aborts when its time is up. */
export type HealthCheck = (probe: { readonly signal: AbortSignal }) => unknown;

/**
 * What `/healthz` and `/readyz` ask.
 *
 * @example
 * createApp({ ...about, services, health: { ready: { ledger: () => pool.query('select 1') } } });
 */
export interface HealthOptions {
  /** Checks, by name, whose failure means that the process should be restarted. */
  live?: Readonly<Record<string, HealthCheck>>;
  /** Checks, by name, whose failure means that the process should get no requests for now. */
  ready?: Readonly<Record<string, HealthCheck>>;
  /** Whether an outage of the store or of Redis makes the process unready. Default: false. */
  requireStore?: boolean;
  /** The time that a check may take. Default: 2,000. */
  timeoutMs?: number;
}

export interface Vitals {
  readonly logger: Logger;
  /** It has started, and has not begun to close. */
  isServing(): boolean;
  pingStore(): unknown;
}

/** One set of checks. Only the log is told which of them failed, and why. */
class Probe {
  readonly #failing = new Set<string>();
  #verdict: Promise<boolean> | undefined;
  #staleAt = 0;

  constructor(
    private readonly checks: Readonly<Record<string, HealthCheck>>,
    private readonly timeoutMs: number,
    private readonly logger: Logger,
  ) {}

  passes(): Promise<boolean> {
    if (this.#verdict && performance.now() < this.#staleAt) return this.#verdict;
    this.#staleAt = Infinity;
    const results = Promise.all(Object.entries(this.checks).map(([name, check]) => this.#run(name, check)));
    return (this.#verdict = results.then((passed) => {
      this.#staleAt = performance.now() + VERDICT_MS;
      return passed.every(Boolean);
    }));
  }

  async #run(name: string, check: HealthCheck): Promise<boolean> {
    const signal = AbortSignal.timeout(this.timeoutMs);
    const late = new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
    try {
      const result = await Promise.race([late, (async (): Promise<unknown> => check({ signal }))()]);
      if (result === false) throw new Error('It returned false');
      if (this.#failing.delete(name)) this.logger.info({ check: name }, 'A health check passes again');
      return true;
    } catch (err) {
      if (!this.#failing.has(name)) this.logger.warn({ check: name, err }, 'A health check failed');
      this.#failing.add(name);
      return false;
    }
  }
}

export class Health {
  readonly #live: Probe;
  readonly #ready: Probe;

  constructor(
    { live = {}, ready = {}, requireStore, timeoutMs = DEFAULT_TIMEOUT_MS }: HealthOptions,
    private readonly vitals: Vitals,
  ) {
    // Replicas share their store. If its outage took them all out, the calls that need no store would fail too.
    const store: HealthOptions['ready'] = requireStore ? { 'placard.store': () => vitals.pingStore() } : {};
    this.#live = new Probe(live, timeoutMs, vitals.logger);
    this.#ready = new Probe({ ...ready, ...store }, timeoutMs, vitals.logger);
  }

  isLive(): Promise<boolean> {
    return this.#live.passes();
  }

  async isReady(): Promise<boolean> {
    return this.vitals.isServing() && (await this.#ready.passes()) && this.vitals.isServing();
  }
}
