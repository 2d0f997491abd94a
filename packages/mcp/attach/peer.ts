import { isSpecType } from '@modelcontextprotocol/server';
import type { JSONRPCNotification, JSONRPCRequest, JSONRPCResponse, RequestId } from '@modelcontextprotocol/server';
import type { SpecTypes } from '@modelcontextprotocol/server';
import type { ClientInfo } from '../../core/context.js';
import type { Wire } from '../connection.js';
import { readInbound } from '../inbound.js';
import { LinkSession } from '../link-session.js';
import { ASSUMED_VERSION, LEGACY_VERSIONS } from '../protocol.js';
import { clientInfo, modernClient, type Sender } from '../request.js';
import { listenersOf } from './listeners.js';
import type { Guest, MessageExtra } from './types.js';

function headersOf({ request, requestInfo }: MessageExtra = {}): Sender['header'] {
  if (request) return (name) => request.headers.get(name) ?? undefined;
  return requestInfo && ((name) => requestInfo.headers[name]?.toString());
}

/** The client at the far end of a shared link, as far as its talk with the server tells. */
export class Peer {
  readonly #session: LinkSession;
  #opening: { readonly id: RequestId; readonly params: SpecTypes['InitializeRequestParams'] } | undefined;
  /** Stays unset on a stateless server, where each request has a transport of its own. */
  #client: ClientInfo | undefined;
  #isModern = false;

  constructor(
    private readonly guest: Guest,
    private readonly wire: Wire,
  ) {
    this.#session = new LinkSession(guest.service, wire);
  }

  overhearClient(message: JSONRPCRequest | JSONRPCNotification, extra: MessageExtra | undefined): void {
    const { method, params } = message;
    if (!this.#client && !this.#isModern && 'id' in message) this.#noteEra(message, extra);
    if (method === 'initialize' && 'id' in message && isSpecType.InitializeRequestParams(params))
      this.#opening = { id: message.id, params: params as SpecTypes['InitializeRequestParams'] };
    else if (method === 'logging/setLevel' && isSpecType.SetLevelRequestParams(params))
      this.#session.setLogLevel(params.level);
    else if (method === 'notifications/initialized' && this.#client)
      this.senderOf(extra).catch((err: unknown) =>
        this.guest.service.host.logger.warn({ err }, 'A client will get no notifications'),
      );
  }

  overhearServer(response: JSONRPCResponse): void {
    if (!this.#opening || response.id !== this.#opening.id) return;
    const { capabilities, clientInfo: info } = this.#opening.params;
    this.#opening = undefined;
    if ('result' in response) this.#client = clientInfo(response.result.protocolVersion as string, capabilities, info);
  }

  /** Asks who is calling, each time. `modern` is the request, if it is of 2026. */
  async senderOf(extra: MessageExtra | undefined, modern?: JSONRPCRequest): Promise<Sender> {
    const header = headersOf(extra);
    const caller = { ...(await this.guest.callerOf(extra?.authInfo)), local: header === undefined };
    const common = { caller, header, noTasks: true } as const;
    if (modern) return { ...common, client: modernClient(modern), modern: true };
    if (!this.#client) {
      const version = LEGACY_VERSIONS.find((known) => known === header?.('mcp-protocol-version'));
      return { ...common, client: clientInfo(version ?? ASSUMED_VERSION, {}), modern: false };
    }
    this.#session.listenAs(caller, this.#client);
    return { ...common, client: this.#client, modern: false, session: this.#session };
  }

  leave(): void {
    this.#session.close();
    listenersOf(this.guest).removeLink(this.wire);
  }

  #noteEra(request: JSONRPCRequest, extra: MessageExtra | undefined): void {
    const inbound = readInbound(request);
    this.#isModern = !inbound.rejection && inbound.modern;
    if (!this.#isModern) return;
    if (!headersOf(extra)) listenersOf(this.guest).addLink(this.guest, this.wire);
    else if (!this.guest.notify) listenersOf(this.guest).warnAtNextEvent(this.guest);
  }
}
