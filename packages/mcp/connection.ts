import type { JSONRPCMessage, JSONRPCRequest, JSONRPCResponse, RequestId } from '@modelcontextprotocol/server';
import type { Caller } from '../core/caller.js';
import type { ClientInfo } from '../core/context.js';
import type { Hangup } from '../core/hangup.js';
import { telemetry } from '../core/telemetry/index.js';
import { cancelledId, isRequest, readInbound } from './inbound.js';
import { takeResponse } from './legacy-asks.js';
import { LinkSession } from './link-session.js';
import { ASSUMED_VERSION } from './protocol.js';
import { clientInfo, McpRequest, modernClient, type Channel, type Sender } from './request.js';
import type { McpService } from './service.js';
import { attributesOf } from './telemetry.js';

/** A two-way link to one client. */
export interface Wire {
  send(message: JSONRPCMessage | JSONRPCResponse[], relatedRequestId?: RequestId): void;
  readonly congested: boolean;
}

/** A class, because V8 keeps an object literal with a getter, and all it holds, until a full collection. */
class RelatedChannel implements Channel {
  constructor(
    private readonly wire: Wire,
    private readonly requestId: RequestId,
  ) {}

  get congested(): boolean {
    return this.wire.congested;
  }

  send(message: JSONRPCMessage): void {
    this.wire.send(message, this.requestId);
  }
}

/** One client on stdio or on an SDK transport. */
export class Connection {
  readonly #requests = new Map<RequestId, Hangup>();
  readonly #answering = new Set<Promise<unknown>>();
  readonly #session: LinkSession;
  #client: ClientInfo = clientInfo(ASSUMED_VERSION, {});
  /** A client may send its first call without waiting for the answer to `initialize`. */
  #initializing: Promise<unknown> | undefined;
  /** When a 2025 session began, until it ends. */
  #openedAt: number | undefined;

  constructor(
    private readonly service: McpService,
    private readonly caller: Caller,
    private readonly wire: Wire,
  ) {
    this.#session = new LinkSession(service, wire);
  }

  receive(body: unknown): void {
    const inbound = readInbound(body);
    if (inbound.rejection) return this.wire.send(inbound.rejection);
    const answering = this.#answer(inbound.messages, inbound.modern, inbound.batch).finally(() =>
      this.#answering.delete(answering),
    );
    this.#answering.add(answering);
  }

  /** Resolves when every request so far is answered. */
  async settled(): Promise<void> {
    await Promise.all(this.#answering);
  }

  /** The client is gone. */
  close(): void {
    for (const hangup of this.#requests.values()) hangup.fire('cancelled');
    this.#session.close();
    if (this.#openedAt === undefined) return;
    const lastedMs = performance.now() - this.#openedAt;
    telemetry()?.record('mcp.server.session.duration', lastedMs, attributesOf(this.#legacySender));
    this.#openedAt = undefined;
  }

  async #answer(messages: readonly JSONRPCMessage[], modern: boolean, batch: boolean): Promise<void> {
    if (this.#initializing) await this.#initializing;
    const responses = await Promise.all(
      messages.map((message) => (isRequest(message) ? this.#respond(message, modern) : this.#take(message))),
    );
    const sent = responses.filter((response) => !!response);
    if (sent[0]) this.wire.send(batch ? sent : sent[0]);
  }

  get #legacySender(): Sender {
    return { caller: this.caller, client: this.#client, modern: false, session: this.#session };
  }

  async #respond(message: JSONRPCRequest, modern: boolean): Promise<JSONRPCResponse | undefined> {
    const sender = modern ? { caller: this.caller, client: modernClient(message), modern } : this.#legacySender;
    const request = new McpRequest(message, sender, new RelatedChannel(this.wire, message.id));
    this.#requests.set(message.id, request.hangup);
    const responding = this.service.respond(request);
    if (message.method === 'initialize')
      this.#initializing = responding.then(() => this.#initialized(request.initialized));
    const response = await responding;
    if (this.#requests.get(message.id) === request.hangup) this.#requests.delete(message.id);
    return request.hangup.reason ? undefined : response;
  }

  #initialized(client: ClientInfo | undefined): void {
    this.#initializing = undefined;
    if (!client) return;
    this.#client = client;
    this.#openedAt ??= performance.now();
    this.#session.listenAs(this.caller, client);
  }

  async #take(message: JSONRPCMessage): Promise<undefined> {
    const { host } = this.service;
    if ('method' in message) {
      const cancelled = cancelledId(message);
      const cancel = async (): Promise<void> => {
        if (cancelled !== undefined) this.#requests.get(cancelled)?.fire('cancelled');
      };
      // Without `initialize`, the sender's version is only assumed.
      await this.service.notified(message, this.#legacySender, cancel, this.#openedAt !== undefined);
      return;
    }
    await takeResponse(host, message, this.#legacySender).catch((err: unknown) =>
      host.logger.warn({ err }, "A client's answer was not taken"),
    );
  }
}
