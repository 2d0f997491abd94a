import { AsyncResource } from 'node:async_hooks';
import { CLIENT_CAPABILITIES_META_KEY, PROTOCOL_VERSION_META_KEY } from '@modelcontextprotocol/server';
import { Server, specTypeSchemas } from '@modelcontextprotocol/server';
import type { JSONRPCMessage, JSONRPCResponse, RequestId, Result, Transport } from '@modelcontextprotocol/server';
import type { BaseContext, ServerContext } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { McpHost } from './host.js';
import { CAPABILITIES, MODERN_VERSION, TASKS_EXTENSION } from './protocol.js';
import type { McpRequest } from './request.js';

/** In 2026 the SDK passes these on only if they are registered by name, since 2025 used the same names. */
const REUSED_METHODS = ['tasks/get', 'tasks/cancel'];

/** The least that a message of each era carries. */
const BARE_PARAMS = {
  legacy: undefined,
  modern: { _meta: { [PROTOCOL_VERSION_META_KEY]: MODERN_VERSION, [CLIENT_CAPABILITIES_META_KEY]: {} } },
};

type Serve = (request: McpRequest) => Promise<Result>;

interface Pending {
  readonly request: McpRequest;
  readonly serve: Serve;
  readonly resolve: (response: JSONRPCResponse) => void;
}

const nothing = (): Promise<void> => Promise.resolve();

class SharedServer extends Server {
  /** Takes the place of `serveStdio`'s relay, which would parse each message four more times. */
  wire!: Transport;

  override connect(): Promise<void> {
    return super.connect(this.wire);
  }

  /** What the SDK would add here, to log and to ask, is of one client. */
  protected override buildContext(ctx: BaseContext): ServerContext {
    return ctx as ServerContext;
  }
}

/**
 * One long-lived SDK `Server` that all clients of an era share. It knows which methods the era has and how its results
 * and errors are written. It is told only a request's method: `readInbound` has had the SDK check the rest, and each
 * method checks its own params. So it learns nothing of any client, and parses nothing twice.
 */
export class SdkServer {
  readonly #pending = new Map<RequestId, Pending>();
  readonly #wire: Transport = {
    start: async () => {
      this.#connected = true;
      for (const id of this.#pending.keys()) this.#deliver(id);
    },
    close: nothing,
    send: (message) => Promise.resolve(this.#settle(message)),
  };
  #lastId = 0;
  #connected = false;

  constructor(
    host: McpHost,
    private readonly era: keyof typeof BARE_PARAMS,
    private readonly serve: Serve,
  ) {
    const { name, title, version } = host.info;
    const handle = (id: RequestId): Promise<Result> => {
      const pending = this.#pending.get(id)!;
      return pending.serve(pending.request);
    };
    const capabilities = { ...CAPABILITIES, extensions: { ...CAPABILITIES.extensions, [TASKS_EXTENSION]: {} } };
    const server = new SharedServer({ name, title, version }, { capabilities, instructions: host.instructions });
    server.wire = this.#wire;
    server.removeRequestHandler('logging/setLevel');
    server.fallbackRequestHandler = ({ id }) => handle(id);
    for (const method of era === 'modern' ? REUSED_METHODS : []) {
      server.setRequestHandler(method, { params: specTypeSchemas.JSONObject }, (_params, ctx) => handle(ctx.mcpReq.id));
    }

    // `serveStdio` is the SDK's public way to bind a Server to an era: that of the first message on its transport.
    const transport: Transport = { start: nothing, close: nothing, send: nothing };
    serveStdio(() => server, { transport, onerror: (err) => host.logger.error({ err }, 'The MCP SDK failed') });
    transport.onmessage?.({ jsonrpc: '2.0', id: 0, method: 'tools/list', params: BARE_PARAMS[era] });
  }

  respond(request: McpRequest): Promise<JSONRPCResponse> {
    return new Promise((resolve) => {
      // Clients choose their ids without regard to each other.
      const id = ++this.#lastId;
      // One that waits for the Server would else be served in the first request's context: its span, its host's tenant.
      const serve = this.#connected ? this.serve : AsyncResource.bind(this.serve);
      this.#pending.set(id, { request, serve, resolve });
      if (this.#connected) this.#deliver(id);
    });
  }

  #deliver(id: RequestId): void {
    const { method } = this.#pending.get(id)!.request.message;
    this.#wire.onmessage?.({ jsonrpc: '2.0', id, method, params: BARE_PARAMS[this.era] });
  }

  #settle(message: JSONRPCMessage): void {
    const response = message as JSONRPCResponse;
    const pending = this.#pending.get(response.id!);
    if (!pending) return;
    this.#pending.delete(response.id!);
    response.id = pending.request.message.id;
    pending.resolve(response);
  }
}
