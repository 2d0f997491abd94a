import { isJsonContentType, ProtocolErrorCode } from '@modelcontextprotocol/server';
import type { JSONRPCMessage, JSONRPCRequest, JSONRPCResponse, RequestId } from '@modelcontextprotocol/server';
import { LRUCache } from 'lru-cache';
import type { Caller } from '../core/caller.js';
import { digest } from '../core/digest.js';
import { Refusal } from '../core/errors.js';
import { absentExchange } from '../core/exchange.js';
import { EventStream } from '../http/event-stream.js';
import { httpRefusal, type Challenge } from '../http/refusals.js';
import { BodyError, type HttpRequest, type HttpResponse } from '../http/types.js';
import { toRpcError } from './errors.js';
import { standardHeaderFault } from './headers.js';
import { HttpReply, rpcResponse } from './http-reply.js';
import { bodyErrorResponse, cancelledId, isRequest, readInbound } from './inbound.js';
import { takeResponse } from './legacy-asks.js';
import { ASSUMED_VERSION, errorResponse, LEGACY_VERSIONS, MODERN_VERSION } from './protocol.js';
import { clientInfo, McpRequest, modernClient, type Sender } from './request.js';
import type { McpService } from './service.js';
import { fromSessionId } from './session-id.js';
import { Sessions } from './sessions.js';

/** `key` names a 2025 client's session, if it has one. */
type HttpSender = Sender & { readonly key?: string };

type KnownSession = Required<Pick<HttpSender, 'client' | 'session' | 'key'>> & { readonly owner: string };

function invalid(status: number, message: string, id?: RequestId, headers?: Record<string, string>): HttpResponse {
  return rpcResponse(status, errorResponse(id, ProtocolErrorCode.InvalidRequest, message), headers);
}

const UNKNOWN_SESSION = 'Unknown session. Send `initialize` again.';

/** Streamable HTTP, of both eras, on one endpoint. */
export class McpEndpoint {
  readonly #sessions: Sessions;
  /** Only saves decoding an id at each request. */
  readonly #decoded = new LRUCache<string, KnownSession>({ max: 1000 });

  constructor(private readonly service: McpService) {
    this.#sessions = new Sessions(service.host, service.subscriptions);
    this.#sessions.join();
  }

  /** For a caller that the gate has let in. Never rejects. */
  async handle(request: HttpRequest, caller: Caller, challenge: Challenge): Promise<HttpResponse> {
    this.#sessions.join();
    try {
      if (request.method === 'POST') return await this.#post(request, caller, challenge);
      const isSessionMethod = request.method === 'GET' || request.method === 'DELETE';
      if (
        isSessionMethod &&
        request.header('mcp-session-id') &&
        request.header('mcp-protocol-version') !== MODERN_VERSION
      ) {
        return await this.#onSession(request, caller);
      }
      return invalid(405, 'Send MCP messages here with POST', undefined, { allow: 'POST' });
    } catch (error) {
      if (error instanceof BodyError) return rpcResponse(error.status, bodyErrorResponse(error));
      const failure = this.service.host.pipeline.failureOf(error);
      const { code, message, data } = toRpcError(failure);
      const { status = failure.kind === 'internal' ? 500 : 403, headers } = httpRefusal(failure, challenge) ?? {};
      return rpcResponse(status, errorResponse(undefined, code, message, data), headers);
    }
  }

  async #post(request: HttpRequest, caller: Caller, challenge: Challenge): Promise<HttpResponse> {
    const type = request.header('content-type');
    if (type !== 'application/json' && !isJsonContentType(type))
      return invalid(415, 'The Content-Type must be application/json');
    const header = (name: string): string | undefined => request.header(name);
    const inbound = readInbound(await request.json(this.service.host.limits), header);
    if (inbound.rejection) return rpcResponse(inbound.status, inbound.rejection);

    const requests = inbound.messages.filter(isRequest);
    const [first] = requests;
    let sender: HttpSender | HttpResponse;
    if (inbound.modern) {
      if (!first) return { status: 202, headers: {} };
      const fault = standardHeaderFault(first, header);
      if (fault) return rpcResponse(400, errorResponse(first.id, fault.code, fault.message));
      sender = { caller, client: modernClient(first), modern: true, header };
    } else {
      sender = this.#legacySender(request, caller, first);
      if ('status' in sender) return sender;
      for (const message of inbound.messages) if (!isRequest(message)) await this.#take(message, sender);
      if (!first) return { status: 202, headers: {} };
    }

    const from = sender;
    return new Promise((resolve) => {
      const reply = new HttpReply(resolve, challenge);
      const calls = requests.map((message) => new McpRequest(message, from, reply));
      // In 2025 a lost connection is not a cancellation.
      request.onDisconnect(() => calls.forEach(({ hangup }) => hangup.fire(from.modern ? 'cancelled' : 'gone')));
      if (inbound.batch)
        void Promise.all(calls.map((call) => this.#respond(call, from, resolve))).then((responses) =>
          reply.finishAll(responses),
        );
      else void this.#respond(calls[0]!, from, resolve).then((response) => reply.finish(calls[0]!, response));
    });
  }

  #respond(
    request: McpRequest,
    { key }: HttpSender,
    refuse: (response: HttpResponse) => void,
  ): Promise<JSONRPCResponse> {
    if (!key) return this.service.respond(request);
    const { id } = request.message;
    // Before it catches up, which may bring the call's own cancellation.
    const untrack = this.#sessions.track(key, id, request.hangup);
    const caughtUp = this.#sessions.catchUp()?.then(() => {
      if (!this.#sessions.hasEnded(key)) return this.service.respond(request);
      refuse(invalid(404, UNKNOWN_SESSION, id));
      return errorResponse(id, ProtocolErrorCode.InvalidRequest, UNKNOWN_SESSION);
    });
    return (caughtUp ?? this.service.respond(request)).finally(untrack);
  }

  #legacySender(request: HttpRequest, caller: Caller, first?: JSONRPCRequest): HttpSender | HttpResponse {
    const isOpening = first?.method === 'initialize';
    const version = (!isOpening && request.header('mcp-protocol-version')) || ASSUMED_VERSION;
    if (!LEGACY_VERSIONS.includes(version)) {
      return invalid(
        400,
        `Unsupported MCP-Protocol-Version. Use one of: ${[MODERN_VERSION, ...LEGACY_VERSIONS].join(', ')}`,
        first?.id,
      );
    }
    const id = request.header('mcp-session-id');
    const header = (name: string): string | undefined => request.header(name);
    if (!id || isOpening) return { caller, client: clientInfo(version, {}), modern: false, header };
    const known = this.#sessionOf(id, caller.owner);
    if (!known || this.#sessions.hasEnded(known.key)) return invalid(404, UNKNOWN_SESSION, first?.id);
    return { caller, client: known.client, session: known.session, key: known.key, modern: false, header };
  }

  #sessionOf(id: string, owner: string): KnownSession | undefined {
    let known = this.#decoded.get(id);
    if (known?.owner === owner) return known;
    const client = fromSessionId(id);
    if (!client) return undefined;
    const key = digest([owner, id]);
    this.#decoded.set(id, (known = { owner, client, key, session: this.#sessions.session(key) }));
    return known;
  }

  async #take(message: JSONRPCMessage, sender: HttpSender): Promise<void> {
    const { host } = this.service;
    const { key, caller } = sender;
    if (!('method' in message)) {
      await host.pipeline.enter(caller, 'response');
      return takeResponse(host, message, sender);
    }
    await this.service.notified(message, sender, async () => {
      const requestId = cancelledId(message);
      if (requestId === undefined || !key) return;
      await host.pipeline.enter(caller, message.method);
      await this.#sessions.change({ key, type: 'cancel', requestId });
    });
  }

  async #onSession(request: HttpRequest, caller: Caller): Promise<HttpResponse> {
    await this.#sessions.catchUp();
    const sender = this.#legacySender(request, caller);
    if ('status' in sender) return sender;
    const key = sender.key!;
    await this.service.host.pipeline.enter(caller, request.method);
    if (request.method === 'DELETE') {
      await this.#sessions.change({ key, type: 'end' });
      return { status: 200, headers: {}, body: '' };
    }

    const stream = new EventStream();
    const exchange = absentExchange({ caller, client: sender.client, meta: undefined, takesTasks: false });
    const close = (): void => exchange.hangup.fire('gone');
    exchange.hangup.listen(() => stream.end({ dropBacklog: true }));
    request.onDisconnect(close);
    const tell = (method: string, params?: object): void =>
      stream.send(JSON.stringify({ jsonrpc: '2.0', method, params }));
    await this.#sessions
      .attach(key, { exchange, channel: stream, lists: ['tools', 'prompts', 'resources'], tell, close })
      .catch((error: unknown) => {
        close();
        throw error instanceof Refusal ? this.service.host.pipeline.refuse(error, request.method, exchange) : error;
      });
    return stream.toResponse();
  }
}
