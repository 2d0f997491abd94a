import { ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import type { Failure } from '../core/errors.js';
import { isRecord, type JsonObject } from '../core/json.js';
import { TASKS_EXTENSION } from './protocol.js';

// From -32010 on, these are in the range that MCP leaves to implementations.
const CODES: Readonly<Record<Failure['kind'], number>> = {
  invalid_arguments: ProtocolErrorCode.InvalidParams,
  not_found: ProtocolErrorCode.InvalidParams,
  key_reused: ProtocolErrorCode.InvalidParams,
  internal: ProtocolErrorCode.InternalError,
  timeout: ProtocolErrorCode.InternalError,
  interrupted: ProtocolErrorCode.InternalError,
  cannot_ask: ProtocolErrorCode.MissingRequiredClientCapability,
  forbidden: -32010,
  insufficient_scope: -32011,
  rate_limited: -32012,
  overloaded: -32013,
  unavailable: -32013,
  public: -32014,
  unanswered: -32014,
  wait_timeout: -32014,
  cancelled: -32014,
};

/** What a program needs of an error, beside its message. */
export function errorData({ code, retryable, details }: Failure): JsonObject {
  return { code, retryable, ...(details !== undefined && { details }) };
}

export function toRpcError(failure: Failure): { code: number; message: string; data: JsonObject } {
  const { kind, message, details } = failure;
  const isMissing = kind === 'public' && failure.code === 'not_found';
  // The spec puts `uri` and `requiredCapabilities` at the top of `data`.
  const specified = (kind === 'not_found' || kind === 'cannot_ask') && isRecord(details) ? details : undefined;
  return { code: CODES[isMissing ? 'not_found' : kind], message, data: { ...specified, ...errorData(failure) } };
}

export function tasksRequired(): ProtocolError {
  const requiredCapabilities = { extensions: { [TASKS_EXTENSION]: {} } };
  const message = `This needs a client that declares the extension ${TASKS_EXTENSION}`;
  return new ProtocolError(ProtocolErrorCode.MissingRequiredClientCapability, message, { requiredCapabilities });
}
