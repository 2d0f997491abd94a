import { messageOf } from '../core/errors.js';

/**
 * The store could not do what was asked. The message names the cause and holds no password.
 *
 * @example
 * if (error instanceof StoreError && error.transient) retryLater();
 */
export class StoreError extends Error {
  override name = 'StoreError';

  constructor(
    message: string,
    /** Trying again may help: a lost connection, a busy database, a full disk. The write may have been made. */
    readonly transient = false,
  ) {
    super(message);
  }
}

/** A driver's error as text. The error itself is never kept as a cause: it can hold the URL or a row's values. */
export function reasonOf(error: unknown): string {
  if (error instanceof AggregateError) return reasonOf(error.errors[0]);
  return messageOf(error);
}

export function codeOf(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : '';
}
