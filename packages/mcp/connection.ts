import type { JSONRPCMessage, JSONRPCRequest, JSONRPCResponse, RequestId } from '@modelcontextprotocol/server';
import type { Caller } from '../core/caller.js';
import type { ClientInfo } from '../core/context.js';
import { Refusal } from '../core/errors.js';
import { absentExchange } from '../core/exchange.js';
import type { Hangup } from '../core/hangup.js';
import { cancelledId, isRequest, readInbound } from './inbound.js';
import { takeResponse } from './legacy-asks.js';
import { ASSUMED_VERSION } from './protocol.js';
import { clientInfo, McpRequest, modernClient, type Sender, type Session } from './request.js';
import type { McpService } from './service.js';
import { MOST_URIS, type Subscriber } from './subscriptions.js';

/** A two-way link to one client. */
export interface Wire {
  send(message: JSONRPCMessage | JSONRPCResponse[], relatedRequestId?: RequestId): void;
  readonly congested: boolean;
}

/** One client on stdio or on an SDK transport. Its session, if it is of 2025, lasts as long as the link. */
export class Connection implements Session {
  readonly #requests = new Map<RequestId, Hangup>();
  readonly #answering = new Set<Promise<unknown>>();
  readonly #uris = new Set<string>();
  #client: ClientInfo = clientInfo(ASSUMED_VERSION, {});
  #subscriber: Subscriber | undefined;
  #level: string | undefined;
  /** A client may send its first call without waiting for the answer to `initialize`. */
  #initializing: Promise<unknown> | undefined;

  constructor(
    private readonly service: McpService,
    private readonly caller: Caller,
    private readonly wire: Wire,
  ) {}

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
    this.#subscriber?.exchange.hangup.fire('gone');
  }

  logLevel(): string | undefined {
    return this.#level;
  }

  setLogLevel(level: string): void {
    this.#level = level;
  }

  subscribe(uri: string): void {
    if (this.#uris.size >= MOST_URIS)
      throw new Refusal('invalid_arguments', `A session takes at most ${MOST_URIS} subscriptions`);
    this.#uris.add(uri);
    this.service.subscriptions.watch(this.#listening(), uri);
  }

  unsubscribe(uri: string): void {
    this.#uris.delete(uri);
    this.service.subscriptions.unwatch(this.#listening(), uri);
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
    return { caller: this.caller, client: this.#client, modern: false, session: this };
  }

  async #respond(message: JSONRPCRequest, modern: boolean): Promise<JSONRPCResponse | undefined> {
    const { wire } = this;
    const request = new McpRequest(
      message,
      modern ? { caller: this.caller, client: modernClient(message), modern } : this.#legacySender,
      {
        send: (related) => wire.send(related, message.id),
        get congested() {
          return wire.congested;
        },
      },
    );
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
    try {
      this.#listening();
    } catch (err) {
      this.service.host.logger.warn({ err }, 'A client will get no notifications');
    }
  }

  async #take(message: JSONRPCMessage): Promise<undefined> {
    const { host } = this.service;
    const cancelled = cancelledId(message);
    if (cancelled !== undefined) this.#requests.get(cancelled)?.fire('cancelled');
    if ('method' in message) return;
    await takeResponse(host, message, this.#legacySender).catch((err: unknown) =>
      host.logger.warn({ err }, "A client's answer was not taken"),
    );
  }

  #listening(): Subscriber {
    if (this.#subscriber) return this.#subscriber;
    const subscriber: Subscriber = {
      exchange: absentExchange({ caller: this.caller, client: this.#client, meta: undefined, takesTasks: false }),
      // The link is the client's only one, so a slow reader loses notifications and keeps its calls.
      channel: { congested: false },
      lists: ['tools', 'prompts', 'resources'],
      tell: (method, params) =>
        this.wire.congested || this.wire.send({ jsonrpc: '2.0', method, ...(params && { params }) }),
      close: () => {},
    };
    this.service.subscriptions.add(subscriber);
    return (this.#subscriber = subscriber);
  }
}
