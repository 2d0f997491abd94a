import { LegacyJsonRpcTransportHandler } from '@a2a-js/sdk/compat/v0_3/server';
import { A2A_ERROR_CODE } from '@a2a-js/sdk/errors';
import { JsonRpcTransportHandler } from '@a2a-js/sdk/server';
import { Refusal } from '../../core/errors.js';
import { isRecord } from '../../core/json.js';
import { BodyError, jsonResponse, type HttpResponse } from '../../http/types.js';
import type { Agent } from '../agent.js';
import type { AgentCall } from '../call.js';
import { OPERATION_ENTRIES, type Operation } from '../operations.js';
import type { Dialect } from '../task.js';
import type { Arrival } from './arrival.js';
import { rpcErrorOf, statusOfFailure, type RpcError } from './faults.js';
import { respond, type Writer } from './respond.js';
import { eventsTo01, paramsFrom01, resultTo01 } from './v01.js';

type Id = string | number | null;

interface Method {
  readonly operation: Operation;
  /** Newest first. */
  readonly dialects: Dialect[];
  readonly legacyName: string | undefined;
}

const METHODS = new Map<string, Method>();
for (const [operation, names] of OPERATION_ENTRIES) {
  for (const dialect of ['1.0', '0.3', '0.1'] as const) {
    const name = dialect === '1.0' ? operation : names[dialect];
    if (!name) continue;
    if (!METHODS.has(name)) METHODS.set(name, { operation, dialects: [], legacyName: names['0.3'] });
    METHODS.get(name)!.dialects.push(dialect);
  }
}

const isId = (id: unknown): id is Id => id === null || typeof id === 'string' || Number.isInteger(id);

function failed(id: Id, error: RpcError, status = 200, headers?: Record<string, string>): HttpResponse {
  return jsonResponse(status, { jsonrpc: '2.0', id, error }, headers);
}

/** A send that does not say otherwise waits, in 0.3 as in 1.0. The SDK's layer would return at once. */
function blockingByDefault(params: unknown): unknown {
  if (!isRecord(params) || !isRecord(params.configuration)) return params;
  return { ...params, configuration: { ...params.configuration, blocking: params.configuration.blocking ?? true } };
}

function writerFor(id: Id, params: unknown, call: AgentCall, { challenge }: Arrival): Writer {
  const envelope = (result: unknown): object => ({ jsonrpc: '2.0', id, result });
  let to01: ReturnType<typeof eventsTo01> | undefined;
  return {
    result: (result) => jsonResponse(200, envelope(call.dialect === '0.1' ? resultTo01(result, params) : result)),
    events(result) {
      if (call.dialect === '1.0') return [envelope(result)];
      const event = isRecord(result) && 'final' in result ? { ...result, final: call.ending } : result;
      return (call.dialect === '0.1' ? (to01 ??= eventsTo01())(event) : [event]).map(envelope);
    },
    error({ data, ...error }) {
      const { status, headers } = call.failure
        ? statusOfFailure(call.failure, challenge)
        : { status: 200, headers: {} };
      // Before 1.0, `data` is an object and not a list of them.
      const details: unknown = call.dialect !== '1.0' && Array.isArray(data) ? data[0] : data;
      return failed(id, { ...error, data: details }, status === 400 ? 200 : status, headers);
    },
  };
}

/** JSON-RPC of all three versions, on one endpoint. A method's name tells its version. */
export class JsonRpcBinding {
  readonly #current: JsonRpcTransportHandler;
  readonly #legacy: LegacyJsonRpcTransportHandler;

  constructor(agent: Agent) {
    this.#current = new JsonRpcTransportHandler(agent);
    this.#legacy = new LegacyJsonRpcTransportHandler(agent);
  }

  async handle(arrival: Arrival): Promise<HttpResponse> {
    const invalid = (message: string, id: Id = null): RpcError & { id: Id } => ({
      code: A2A_ERROR_CODE.INVALID_REQUEST,
      message,
      id,
    });
    const refuse = (
      { id, ...error }: RpcError & { id: Id },
      status?: number,
      headers?: Record<string, string>,
    ): HttpResponse => failed(id, error, status, headers);
    if (arrival.request.method !== 'POST')
      return refuse(invalid('Send A2A requests here with POST'), 405, { allow: 'POST' });
    let id: Id = null;
    try {
      const body = await arrival.body();
      if (!isRecord(body)) return refuse(invalid('The body must be one JSON-RPC request'));
      if (!isId(body.id ?? null)) return refuse(invalid('`id` must be a string or a whole number'));
      id = (body.id ?? null) as Id;
      if (body.jsonrpc !== '2.0' || typeof body.method !== 'string') {
        return refuse(invalid('A JSON-RPC request has `jsonrpc: "2.0"` and a `method`', id));
      }
      return await this.#call(id, body.method, body.params, arrival);
    } catch (error) {
      // The server is too busy to read the body.
      if (error instanceof Refusal) throw error;
      if (!(error instanceof BodyError)) return failed(id, rpcErrorOf(error));
      if (error.reason === 'limit') return refuse(invalid(error.message), error.status);
      return failed(id, { code: A2A_ERROR_CODE.PARSE_ERROR, message: error.message }, error.status === 415 ? 415 : 200);
    }
  }

  async #call(id: Id, name: string, params: unknown, arrival: Arrival): Promise<HttpResponse> {
    const version = arrival.version();
    const method = METHODS.get(name);
    const dialect = version ?? method?.dialects[0];
    if (!method || !dialect || !method.dialects.includes(dialect)) {
      const message = `Unknown method${version ? ` in A2A ${version}` : ''}: ${name.slice(0, 100)}`;
      return failed(id, { code: A2A_ERROR_CODE.METHOD_NOT_FOUND, message });
    }
    const call = arrival.call(dialect, !version && method.dialects.length > 1);
    const writer = writerFor(id, params, call, arrival);
    if (dialect === '1.0') {
      return respond(
        await this.#current.handle({ jsonrpc: '2.0', id, method: name, params: params ?? {} }, call),
        call,
        writer,
      );
    }
    const translated = dialect === '0.1' ? paramsFrom01(method.operation, params) : blockingByDefault(params);
    const request = { jsonrpc: '2.0', id, method: method.legacyName, params: translated };
    return respond(await this.#legacy.handle(request, call), call, writer);
  }
}
