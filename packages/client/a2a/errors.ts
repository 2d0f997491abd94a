import { messageOf } from '../../core/errors.js';
import { networkError, RemoteError } from '../errors.js';

export const METHOD_NOT_FOUND = -32601;
export const VERSION_NOT_SUPPORTED = -32009;
const TASK_NOT_FOUND = -32001;
const INTERNAL = -32603;
const INVALID_AGENT_RESPONSE = -32006;

/** An agent's JSON-RPC error. Those that the spec defines turn a request away, except for these two. */
export function agentError(rpcCode: number, message: string, cause?: unknown): RemoteError {
  const isDefined = (rpcCode <= -32600 && rpcCode >= -32700) || (rpcCode <= -32001 && rpcCode >= -32009);
  const mayHaveRun = !isDefined || rpcCode === INTERNAL || rpcCode === INVALID_AGENT_RESPONSE;
  return new RemoteError(rpcCode === TASK_NOT_FOUND ? 'not_found' : 'refused', message, { rpcCode, mayHaveRun, cause });
}

/** Gives the errors of the SDK, and of a reply that cannot be read, the form of our own. */
export function explain(error: unknown, peer: string): RemoteError {
  if (error instanceof RemoteError) return error;
  // The SDK wraps an error that came in a stream.
  for (const candidate of [error, (error as Error | undefined)?.cause]) {
    const { envelopeCode } = (candidate ?? {}) as { envelopeCode?: number };
    if (envelopeCode !== undefined) return agentError(envelopeCode, messageOf(candidate), error);
  }
  if (error instanceof TypeError && error.message === 'terminated') return networkError(error, peer);
  const message = `Cannot read the reply of ${peer}: ${messageOf(error).slice(0, 500)}`;
  return new RemoteError('invalid_response', message, { mayHaveRun: true, cause: error });
}
