import { ProtocolError, ProtocolErrorCode, UnsupportedProtocolVersionError } from '@modelcontextprotocol/server';
import type { JSONRPCNotification, JSONRPCResponse, Result } from '@modelcontextprotocol/server';
import { Refusal } from '../core/errors.js';
import { telemetry } from '../core/telemetry/index.js';
import { toRpcError } from './errors.js';
import type { McpHost } from './host.js';
import { METHODS, OWN_METHODS } from './methods.js';
import { errorResponse, MODERN_VERSION } from './protocol.js';
import type { McpRequest, Sender } from './request.js';
import { SdkServer } from './sdk-server.js';
import { Subscriptions } from './subscriptions.js';
import { notificationOperation, operationOf } from './telemetry.js';

/** The limit tells of its own refusals, and a cancelled call is told of when it ends. */
const AUDITED_ELSEWHERE: readonly string[] = ['rate_limited', 'cancelled'];

/** Answers the MCP requests of every client, on every transport. */
export class McpService {
  readonly subscriptions: Subscriptions;
  readonly #servers: { legacy?: SdkServer; modern?: SdkServer } = {};

  constructor(readonly host: McpHost) {
    this.subscriptions = new Subscriptions(host);
  }

  /** Never rejects. */
  respond(request: McpRequest): Promise<JSONRPCResponse> {
    const observer = telemetry();
    return observer
      ? observer.observe(operationOf(request, this.host.catalog()), () => this.#respond(request))
      : this.#respond(request);
  }

  /** Runs what a client's notification calls for, in its span. */
  notified(message: JSONRPCNotification, sender: Sender, work: () => Promise<void>, hasVersion = true): Promise<void> {
    return telemetry()?.observe(notificationOperation(message, sender, hasVersion), work) ?? work();
  }

  async #respond(request: McpRequest): Promise<JSONRPCResponse> {
    const { id, method } = request.message;
    const era = request.sender.modern ? 'modern' : 'legacy';
    try {
      await this.host.pipeline.enter(request.caller, method);
      const requested = request.client.protocolVersion;
      if (era === 'modern' && requested !== MODERN_VERSION) {
        throw new UnsupportedProtocolVersionError({ supported: [MODERN_VERSION], requested });
      }
      const own = OWN_METHODS[era].get(method);
      if (own) return { jsonrpc: '2.0', id, result: await own(this.host, request, this.subscriptions) };
      const response = await (this.#servers[era] ??= new SdkServer(this.host, era, (each) =>
        this.#serve(each),
      )).respond(request);
      if (request.pendingLogs) await request.pendingLogs;
      return response;
    } catch (error) {
      const { code, message, data } = this.#toProtocolError(error, request);
      return errorResponse(id, code, message, data);
    } finally {
      request.markAnswered();
    }
  }

  async #serve(request: McpRequest): Promise<Result> {
    try {
      const method = METHODS.get(request.message.method);
      if (!method) throw new ProtocolError(ProtocolErrorCode.MethodNotFound, 'Method not found');
      return await method(this.host, request, this.subscriptions);
    } catch (error) {
      throw this.#toProtocolError(error, request);
    }
  }

  /** A handler's errors never get here: the pipeline has made them failures. */
  #toProtocolError(error: unknown, request: McpRequest): ProtocolError {
    const { pipeline } = this.host;
    const refusal = error instanceof ProtocolError ? new Refusal('invalid_arguments', error.message) : error;
    if (refusal instanceof Refusal && !AUDITED_ELSEWHERE.includes(refusal.code))
      pipeline.refuse(refusal, request.message.method, request);
    if (error instanceof ProtocolError) return error;
    request.failure = pipeline.failureOf(error);
    const { code, message, data } = toRpcError(request.failure);
    return new ProtocolError(code, message, data);
  }
}
