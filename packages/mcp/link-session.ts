import { isDeepStrictEqual } from 'node:util';
import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import type { Caller } from '../core/caller.js';
import type { ClientInfo } from '../core/context.js';
import { Refusal } from '../core/errors.js';
import { absentExchange } from '../core/exchange.js';
import type { Session } from './request.js';
import type { McpService } from './service.js';
import { MOST_URIS, type Subscriber } from './subscriptions.js';

/** The session of a 2025 client that has a two-way link. It lasts as long as the link. */
export class LinkSession implements Session {
  readonly #uris = new Set<string>();
  #listener: { readonly caller: Caller; readonly client: ClientInfo } | undefined;
  #subscriber: Subscriber | undefined;
  #level: string | undefined;
  #closed = false;

  constructor(
    private readonly service: McpService,
    private readonly wire: { send(message: JSONRPCMessage): void; readonly congested: boolean },
  ) {}

  /** From now on the client hears what this caller may hear. */
  listenAs(caller: Caller, client: ClientInfo): void {
    if (this.#closed || isDeepStrictEqual(this.#listener, { caller, client })) return;
    this.#listener = { caller, client };
    this.#stopListening();
    try {
      this.#listening();
    } catch (err) {
      this.service.host.logger.warn({ err }, 'A client will get no notifications');
    }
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
    this.service.subscriptions.watch(this.#listening(), uri);
    this.#uris.add(uri);
  }

  unsubscribe(uri: string): void {
    this.#uris.delete(uri);
    if (this.#subscriber) this.service.subscriptions.unwatch(this.#subscriber, uri);
  }

  close(): void {
    this.#closed = true;
    this.#stopListening();
  }

  #stopListening(): void {
    this.#subscriber?.exchange.hangup.fire('gone');
    this.#subscriber = undefined;
  }

  #listening(): Subscriber {
    if (this.#subscriber) return this.#subscriber;
    if (this.#closed || !this.#listener)
      throw new Refusal('invalid_arguments', 'This needs a session. Send `initialize` first.');
    const subscriber: Subscriber = {
      exchange: absentExchange({ ...this.#listener, meta: undefined, takesTasks: false }),
      // The link is the client's only one, so a slow reader loses notifications and keeps its calls.
      channel: { congested: false },
      lists: ['tools', 'prompts', 'resources'],
      tell: (method, params) =>
        this.wire.congested || this.wire.send({ jsonrpc: '2.0', method, ...(params && { params }) }),
      close: () => {},
    };
    this.service.subscriptions.add(subscriber);
    for (const uri of this.#uris) this.service.subscriptions.watch(subscriber, uri);
    return (this.#subscriber = subscriber);
  }
}
