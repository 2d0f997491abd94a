import { classifyInboundRequest, ProtocolErrorCode } from '@modelcontextprotocol/server';
import type { JSONRPCErrorResponse, JSONRPCMessage, JSONRPCRequest, RequestId } from '@modelcontextprotocol/server';
import { isRecord } from '../core/json.js';
import type { BodyError } from '../http/types.js';
import { errorResponse, fits } from './protocol.js';

const LARGEST_BATCH = 100;
const ENVELOPE_PREFIX = 'io.modelcontextprotocol/';
const MOST_OPENINGS = 1000;
const LONGEST_OPENING = 2000;

/** The openings that the SDK has accepted, each with whether it is of 2026. A client sends the same few again and again. */
const accepted = new Map<string, boolean>();

export type Inbound =
  | { readonly rejection: JSONRPCErrorResponse; readonly status: number }
  | {
      readonly rejection?: undefined;
      readonly messages: readonly JSONRPCMessage[];
      readonly modern: boolean;
      readonly batch: boolean;
    };

export function isRequest(message: JSONRPCMessage): message is JSONRPCRequest {
  return 'method' in message && 'id' in message;
}

function isRequestId(id: unknown): id is RequestId {
  return typeof id === 'string' || typeof id === 'number';
}

/** The request that a `notifications/cancelled` names. */
export function cancelledId(message: JSONRPCMessage): RequestId | undefined {
  const id =
    'method' in message && message.method === 'notifications/cancelled' ? message.params?.requestId : undefined;
  return isRequestId(id) ? id : undefined;
}

export function bodyErrorResponse({ reason, message }: BodyError): JSONRPCErrorResponse {
  return errorResponse(
    undefined,
    reason === 'syntax' ? ProtocolErrorCode.ParseError : ProtocolErrorCode.InvalidRequest,
    message,
  );
}

/** All that the SDK reads of a well-formed request to accept it and tell its era: two headers, the method, the envelope. */
function openingOf({ method, params }: JSONRPCRequest, version?: string, methodHeader?: string): string {
  const parts: unknown[] = [version, methodHeader, method];
  const meta = params?._meta;
  for (const key in meta) if (key.startsWith(ENVELOPE_PREFIX)) parts.push(key, meta[key]);
  return JSON.stringify(parts);
}

/** Has the SDK check a message and tell its era. Batches are of 2025-03-26. */
export function readInbound(body: unknown, header?: (name: string) => string | undefined): Inbound {
  const batch = Array.isArray(body);
  if (batch && body.length > LARGEST_BATCH) {
    const rejection = errorResponse(
      undefined,
      ProtocolErrorCode.InvalidRequest,
      `A batch takes at most ${LARGEST_BATCH} messages`,
    );
    return { rejection, status: 400 };
  }
  const messages = (batch ? body : [body]) as JSONRPCMessage[];
  const protocolVersionHeader = header?.('mcp-protocol-version');
  const mcpMethodHeader = header?.('mcp-method');
  const opening = fits('JSONRPCRequest', body) ? openingOf(body, protocolVersionHeader, mcpMethodHeader) : undefined;
  const known = opening === undefined ? undefined : accepted.get(opening);
  if (known !== undefined) return { messages, modern: known, batch };

  const route = classifyInboundRequest({ httpMethod: 'POST', protocolVersionHeader, mcpMethodHeader, body });
  if (route.kind !== 'reject') {
    const modern = route.kind === 'modern';
    if (accepted.size >= MOST_OPENINGS) accepted.clear();
    if (opening !== undefined && opening.length <= LONGEST_OPENING) accepted.set(opening, modern);
    return { messages, modern, batch };
  }
  const id = isRecord(body) && 'method' in body && isRequestId(body.id) ? body.id : undefined;
  return { rejection: errorResponse(id, route.code, route.message, route.data), status: route.httpStatus };
}
