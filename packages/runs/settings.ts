export interface RunSettings {
  /** How long a finished task, and an idempotency key, are kept. */
  readonly retentionMs: number;
  /** How long a question waits for its answer. A plain call's last round can be sent again for as long. */
  readonly askTimeoutMs: number;
  /** How long a process may be silent before another takes over its runs. */
  readonly leaseMs: number;
}
