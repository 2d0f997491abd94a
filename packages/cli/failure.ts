import { messageOf } from '../core/errors.js';
import type { Problem } from '../core/problems.js';

export const EXIT = {
  /** The command ran, and the answer is no: a call failed, a check found errors, the contract broke. */
  failed: 1,
  /** The command line, or a file that it names, is wrong. */
  usage: 2,
  /** The app's module could not be loaded. */
  app: 3,
  /** A server, a store, a port or the registry could not be used. */
  unavailable: 4,
} as const;

/** An error whose message is all that the user needs. */
export class Failure extends Error {
  constructor(
    readonly code: keyof typeof EXIT,
    message: string,
    readonly problems?: readonly Problem[],
  ) {
    super(message);
  }
}

export function usageError(message: string): Failure {
  return new Failure('usage', message);
}

/** For a `catch`: makes any other error a failure of this kind. */
export function failAs(code: Failure['code']): (error: unknown) => never {
  return (error) => {
    throw error instanceof Failure ? error : new Failure(code, messageOf(error));
  };
}
