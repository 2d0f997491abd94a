import { ProtocolErrorCode, type JSONRPCMessage, type JSONRPCResponse } from '@modelcontextprotocol/server';
import { EventStream } from '../http/event-stream.js';
import { httpRefusal, type Challenge } from '../http/refusals.js';
import type { HttpResponse } from '../http/types.js';
import { HEADER_MISMATCH } from './protocol.js';
import type { Channel, McpRequest } from './request.js';
import { serialize } from './serialize.js';
import { toSessionId } from './session-id.js';

const MODERN_STATUS: Readonly<Record<number, number>> = {
  [ProtocolErrorCode.MethodNotFound]: 404,
  [ProtocolErrorCode.MissingRequiredClientCapability]: 400,
  [ProtocolErrorCode.UnsupportedProtocolVersion]: 400,
  [HEADER_MISMATCH]: 400,
};

export function rpcResponse(status: number, message: JSONRPCMessage, headers?: Record<string, string>): HttpResponse {
  return { status, headers: { 'content-type': 'application/json', ...headers }, body: serialize(message) };
}

/** The answer to one POST: plain JSON, unless something has to be sent before the response. */
export class HttpReply implements Channel {
  #stream: EventStream | undefined;

  constructor(
    private readonly resolve: (response: HttpResponse) => void,
    private readonly challenge: Challenge,
  ) {}

  get congested(): boolean {
    return this.#stream?.congested ?? false;
  }

  send(message: JSONRPCMessage): void {
    if (!this.#stream) this.resolve((this.#stream = new EventStream()).toResponse());
    this.#stream.send(serialize(message));
  }

  finish(request: McpRequest, response: JSONRPCResponse): void {
    if (this.#stream || request.hangup.reason) {
      const isSubscription = request.message.method === 'subscriptions/listen';
      return this.finishAll(request.hangup.reason ? [] : [response], isSubscription);
    }
    if ('result' in response) {
      return this.resolve(
        rpcResponse(200, response, request.initialized && { 'mcp-session-id': toSessionId(request.initialized) }),
      );
    }
    const refusal = request.failure && httpRefusal(request.failure, this.challenge);
    const status = refusal?.status ?? (request.sender.modern ? MODERN_STATUS[response.error.code] : undefined);
    this.resolve(rpcResponse(status ?? 200, response, refusal?.headers));
  }

  /** Ends a stream, or answers a batch. A cancelled request has no response. */
  finishAll(responses: readonly JSONRPCResponse[], dropBacklog = false): void {
    if (!this.#stream && responses.length > 0) {
      return this.resolve({
        status: 200,
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify(responses),
      });
    }
    if (!this.#stream) this.resolve((this.#stream = new EventStream()).toResponse());
    for (const response of responses) this.#stream.send(serialize(response));
    this.#stream.end({ dropBacklog });
  }
}
