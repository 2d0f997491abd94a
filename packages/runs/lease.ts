/**
 * How long this process can be sure that a run is its own. It goes by the wall clock, since the monotonic one stands
 * still while a machine sleeps.
 */
export class Lease {
  #waiting: (() => void)[] = [];

  constructor(private until: number) {}

  extend(until: number): void {
    this.until = Math.max(this.until, until);
    for (const resume of this.#waiting.splice(0)) resume();
  }

  /** After a pause or an outage, waits for the renewal that tells whether the run has gone to another process. */
  async confirmed(): Promise<void> {
    while (Date.now() >= this.until) await new Promise<void>((resume) => this.#waiting.push(resume));
  }

  /** For a run that is over here: there is nothing more to wait for. */
  end(): void {
    this.extend(Infinity);
  }
}
