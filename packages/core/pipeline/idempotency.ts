import { digest } from '../digest.js';
import { Refusal } from '../errors.js';
import type { Call } from './call.js';

const LONGEST_KEY = 1024;
/** Anonymous callers share one set of keys, so off this machine a key must be too long to guess. */
export const SHORTEST_ANONYMOUS_ID = 20;

/** The digest under which a call runs once, if it has a key. */
export async function keyOf(call: Call, appName: string): Promise<string | undefined> {
  const { handler, exchange } = call;
  const key: unknown =
    (await handler.idempotencyKey?.(call.args, call.ctx, call.service)) ?? call.options.idempotencyKey;
  if (key === undefined) return undefined;
  if (typeof key !== 'string' || key.length === 0 || key.length > LONGEST_KEY) {
    throw new Refusal('invalid_arguments', `An idempotency key is a string of 1 to ${LONGEST_KEY} characters`);
  }
  const { owner, local } = exchange.caller;
  if (!owner && !local && key.length < SHORTEST_ANONYMOUS_ID) {
    const message = `An anonymous caller's idempotency key needs ${SHORTEST_ANONYMOUS_ID} characters or more. Use a UUID.`;
    throw new Refusal('invalid_arguments', message);
  }
  return digest([appName, owner, handler.id, key]);
}
