/** `cancelled`: the caller wants the work stopped. `gone`: it only stopped listening. */
export type HangupReason = 'cancelled' | 'gone';

/** Tells when a caller stops waiting. Every request has one, and an AbortSignal for each would cost far more. */
export class Hangup {
  reason: HangupReason | undefined;
  #listeners: ((reason: HangupReason) => void)[] | undefined;

  /** Calls the listener at most once, at once if the caller has already left. */
  listen(listener: (reason: HangupReason) => void): void {
    if (this.reason) listener(this.reason);
    else (this.#listeners ??= []).push(listener);
  }

  fire(reason: HangupReason): void {
    if (this.reason) return;
    this.reason = reason;
    for (const listener of this.#listeners ?? []) listener(reason);
    this.#listeners = undefined;
  }
}
