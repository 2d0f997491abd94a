import { Server, specTypeSchemas } from '@modelcontextprotocol/server';
import type { JSONRPCMessage, JSONRPCResponse, RequestId, Result, Transport } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { telemetry } from '../core/telemetry/index.js';
import type { McpHost } from './host.js';
import { CAPABILITIES, TASKS_EXTENSION } from './protocol.js';
import type { McpRequest } from './request.js';

/** In 2026 the SDK passes these on only if they are registered by name, since 2025 used the same names. */
const REUSED_METHODS = ['tasks/get', 'tasks/cancel'];

type Serve = (request: McpRequest) => Promise<Result>;

interface Pending {
  readonly request: McpRequest;
  readonly serve: Serve;
  readonly resolve: (response: JSONRPCResponse) => void;
}

/**
 * One long-lived SDK `Server` that all clients of an era share. It knows which methods the era has and how its results
 * and errors are written. It never sees `initialize`, so it learns nothing of any client.
 */
export class SdkServer {
  readonly #pending = new Map<RequestId, Pending>();
  #lastId = 0;
  readonly #wire: Transport = {
    start: () => Promise.resolve(),
    close: () => Promise.resolve(),
    send: (message) => Promise.resolve(this.#settle(message)),
  };

  constructor(
    host: McpHost,
    private readonly serve: Serve,
  ) {
    const { name, title, version } = host.info;
    const handle = (id: RequestId): Promise<Result> => {
      const pending = this.#pending.get(id)!;
      return pending.serve(pending.request);
    };
    const create = ({ era }: { era: string }): Server => {
      const capabilities = { ...CAPABILITIES, extensions: { ...CAPABILITIES.extensions, [TASKS_EXTENSION]: {} } };
      const server = new Server({ name, title, version }, { capabilities, instructions: host.instructions });
      server.removeRequestHandler('logging/setLevel');
      server.fallbackRequestHandler = ({ id }) => handle(id);
      for (const method of era === 'modern' ? REUSED_METHODS : []) {
        server.setRequestHandler(method, { params: specTypeSchemas.JSONObject }, (_params, ctx) =>
          handle(ctx.mcpReq.id),
        );
      }
      return server;
    };
    // The SDK's public way to bind a Server to an era: it takes that of the first message on the transport.
    serveStdio(create, { transport: this.#wire, onerror: (err) => host.logger.error({ err }, 'The MCP SDK failed') });
  }

  respond(request: McpRequest): Promise<JSONRPCResponse> {
    return new Promise((resolve) => {
      // Clients choose their ids without regard to each other.
      const id = ++this.#lastId;
      // The SDK may take a message from its queue while another request's span is active.
      this.#pending.set(id, { request, serve: telemetry()?.bind(this.serve) ?? this.serve, resolve });
      this.#wire.onmessage?.({ ...request.message, id });
    });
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
