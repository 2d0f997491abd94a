import { NOT_STARTED, type Failure } from '../core/errors.js';
import { isRecord } from '../core/json.js';
import type { Outcome } from '../core/outcome.js';
import type { Call } from '../core/pipeline/call.js';
import { isYes } from '../core/run.js';
import type { Entry, StoredState } from './stored-run.js';

type Ending = Pick<Call, 'running' | 'consent' | 'isParked'>;

/** Whether a failure shows that this start of the method did nothing. */
function didNothing(failure: Failure, { running, consent, isParked }: Ending): boolean {
  if (!running) return true;
  switch (failure.kind) {
    case 'public':
      return failure.retryable || consent === 'withheld';
    case 'unanswered':
    case 'cannot_ask':
    case 'overloaded':
      return consent === 'withheld';
    case 'unavailable':
      return isRecord(failure.details) && failure.details.outcome === NOT_STARTED.outcome;
    case 'cancelled':
      return consent === 'asked' && isParked;
    default:
      return false;
  }
}

/** A failure for a key that is kept although nobody knows what was done. Every retry gets it again. */
export function unknownOutcome(failure: Failure): Failure {
  const { kind, message, retryable, details } = failure;
  // These refusals say to send the call again, and have a status that says the same.
  const replaced = retryable && kind !== 'public';
  const cause = replaced ? `The call could not go on (${kind})` : message.replace(/\.$/, '');
  const told = cause.includes('outcome is unknown') ? cause : `${cause}. Its outcome is unknown`;
  return {
    ...failure,
    ...(replaced && { kind: 'interrupted', code: 'interrupted' }),
    retryable: false,
    message: `${told}. Check whether it took effect before you use a new idempotency key.`,
    details: { ...(isRecord(details) && details), outcome: 'unknown' },
  };
}

/** What a keyed call's retries get, or `undefined` if nothing was done and the key may be used again. */
export function keptOutcome(outcome: Outcome, ending: Ending, { mayHaveActed }: StoredState): Outcome | undefined {
  const { failure } = outcome;
  if (!failure) return outcome;
  if (didNothing(failure, ending)) return mayHaveActed ? { failure: unknownOutcome(failure) } : undefined;
  return failure.kind === 'public' ? outcome : { failure: unknownOutcome(failure) };
}

/** Whether a method that was cut off can have done something. One that stood at a question with no yes has not. */
export function cutOffAtWork({ asks }: StoredState, journal: readonly Entry[]): boolean {
  const open = Object.values(asks);
  if (open.length === 0 || journal.some((entry) => entry.type === 'answer' && isYes(entry.answer))) return true;
  return !open.some(({ kind }) => kind === 'confirm') && journal.some(({ type }) => type === 'step');
}
