import { classifyInboundRequest, ProtocolErrorCode } from '@modelcontextprotocol/server';
import type { JSONRPCErrorResponse, JSONRPCMessage, JSONRPCRequest, RequestId } from '@modelcontextprotocol/server';
import { isRecord } from '../core/json.js';
import type { BodyError } from '../http/types.js';
import { errorResponse } from './protocol.js';

const LARGEST_BATCH = 100;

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
  const route = classifyInboundRequest({
    httpMethod: 'POST',
    protocolVersionHeader: header?.('mcp-protocol-version'),
    mcpMethodHeader: header?.('mcp-method'),
    body,
  });
  if (route.kind !== 'reject')
    return { messages: (batch ? body : [body]) as JSONRPCMessage[], modern: route.kind === 'modern', batch };
  const id = isRecord(body) && 'method' in body && isRequestId(body.id) ? body.id : undefined;
  return { rejection: errorResponse(id, route.code, route.message, route.data), status: route.httpStatus };
}
