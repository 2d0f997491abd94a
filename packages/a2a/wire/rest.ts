import { A2A_CONTENT_TYPE } from '@a2a-js/sdk';
import {
  A2A_ERROR_CODE,
  ContentTypeNotSupportedError,
  RequestMalformedError,
  VersionNotSupportedError,
} from '@a2a-js/sdk/errors';
import { JsonRpcTransportHandler } from '@a2a-js/sdk/server';
import { Refusal } from '../../core/errors.js';
import { isRecord } from '../../core/json.js';
import { BodyError, jsonResponse, type HttpResponse } from '../../http/types.js';
import type { Agent } from '../agent.js';
import { OPERATION_ENTRIES, type Operation } from '../operations.js';
import type { Arrival } from './arrival.js';
import { rpcErrorOf, statusOfFailure, type RpcError } from './faults.js';
import { respond } from './respond.js';
import { bodyFrom03, eventTo03, resultTo03 } from './rest-v03.js';

interface RestRoute {
  readonly operation: Operation;
  readonly method: string;
  readonly pattern: RegExp;
  readonly legacy: boolean;
}

const ROUTES: readonly RestRoute[] = OPERATION_ENTRIES.flatMap(([operation, { routes, routes03 = routes }]) =>
  [...routes, ...routes03.map((route) => route.replace(' ', ' /v1'))].map((route) => {
    const [method, path] = route.split(' ') as [string, string];
    const pattern = new RegExp(`^${path.replace(/\{(\w+)\}/g, '(?<$1>[^/:]+)')}/?$`);
    return { operation, method, pattern, legacy: path.startsWith('/v1/') };
  }),
);

const STATUS_NAMES: Readonly<Record<number, string>> = {
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  405: 'UNIMPLEMENTED',
  429: 'RESOURCE_EXHAUSTED',
  500: 'INTERNAL',
  503: 'UNAVAILABLE',
};
const STATUSES: Readonly<Record<number, number>> = {
  [A2A_ERROR_CODE.TASK_NOT_FOUND]: 404,
  [A2A_ERROR_CODE.INTERNAL_ERROR]: 500,
};
const BAD_ARGUMENTS: readonly number[] = [
  A2A_ERROR_CODE.PARSE_ERROR,
  A2A_ERROR_CODE.INVALID_PARAMS,
  A2A_ERROR_CODE.CONTENT_TYPE_NOT_SUPPORTED,
];

/** 1.0 has a media type of its own, but a client that speaks only of plain JSON may not know it. */
function wantsPlainJson({ request }: Arrival): boolean {
  const named = `${request.header('accept')} ${request.header('content-type')}`;
  return named.includes('application/json') && !named.includes(A2A_CONTENT_TYPE);
}

function failed(
  legacy: boolean,
  error: RpcError,
  status = STATUSES[error.code] ?? 400,
  headers?: Record<string, string>,
): HttpResponse {
  const { code, message, data: details = [] } = error;
  const name = STATUS_NAMES[status] ?? (BAD_ARGUMENTS.includes(code) ? 'INVALID_ARGUMENT' : 'FAILED_PRECONDITION');
  return jsonResponse(
    status,
    legacy ? { code, message } : { error: { code: status, status: name, message, details } },
    headers,
  );
}

/** A2A's error, a 400, is for the media type of a part. For that of the body itself, HTTP has 415. */
function refuseBody(error: unknown): never {
  throw error instanceof ContentTypeNotSupportedError ? new BodyError(415, 'syntax', error.message) : error;
}

async function paramsOf({ operation, pattern, legacy }: RestRoute, path: string, arrival: Arrival): Promise<object> {
  const { method, query } = arrival.request;
  const inPath = Object.entries(pattern.exec(path)!.groups ?? {}).map(([name, value]) => [
    name,
    decodeURIComponent(value),
  ]);
  // The SDK would take the text `false` for true.
  const inQuery = [...new URLSearchParams(query)].filter(
    ([name, value]) => !/^include_?artifacts$/i.test(name) || value === 'true',
  );
  const body = (method === 'POST' ? await arrival.body().catch(refuseBody) : undefined) ?? {};
  if (!isRecord(body)) throw new RequestMalformedError('The body must be a JSON object');
  return {
    ...Object.fromEntries(inQuery),
    ...(legacy ? bodyFrom03(operation, body) : body),
    ...Object.fromEntries(inPath),
  };
}

/** HTTP+JSON. Each route is an operation of the SDK's JSON-RPC transport, whose bodies are the same. */
export class RestBinding {
  readonly #transport: JsonRpcTransportHandler;

  constructor(agent: Agent) {
    this.#transport = new JsonRpcTransportHandler(agent);
  }

  /** `path` is below `/a2a`. */
  async handle(path: string, arrival: Arrival): Promise<HttpResponse> {
    const response = await this.#route(path, arrival);
    const { headers } = response;
    if (headers['content-type'] === 'application/json' && !path.startsWith('/v1/') && !wantsPlainJson(arrival)) {
      headers['content-type'] = A2A_CONTENT_TYPE;
    }
    return response;
  }

  async #route(path: string, arrival: Arrival): Promise<HttpResponse> {
    const legacy = path.startsWith('/v1/');
    const routes = ROUTES.filter(({ pattern }) => pattern.test(path));
    const route = routes.find(({ method }) => method === arrival.request.method);
    if (!route) {
      const error = { code: A2A_ERROR_CODE.METHOD_NOT_FOUND, message: 'A2A has no such route' };
      const allow = routes.map(({ method }) => method).join(', ');
      return allow ? failed(legacy, error, 405, { allow }) : failed(legacy, error, 404);
    }
    try {
      return await this.#call(route, path, arrival);
    } catch (error) {
      // The server is too busy to read the body.
      if (error instanceof Refusal) throw error;
      if (!(error instanceof BodyError)) return failed(legacy, rpcErrorOf(error));
      return failed(legacy, { code: A2A_ERROR_CODE.PARSE_ERROR, message: error.message }, error.status);
    }
  }

  async #call(route: RestRoute, path: string, arrival: Arrival): Promise<HttpResponse> {
    const { operation, legacy } = route;
    const dialect = legacy ? '0.3' : '1.0';
    if ((arrival.version() ?? dialect) !== dialect)
      throw new VersionNotSupportedError(`This route is of A2A ${dialect}`);
    const params = await paramsOf(route, path, arrival);
    const call = arrival.call(dialect);
    return respond(await this.#transport.handle({ jsonrpc: '2.0', id: 0, method: operation, params }, call), call, {
      result(result) {
        if (result === null) return { status: 204, headers: {} };
        const status = operation === 'CreateTaskPushNotificationConfig' ? 201 : 200;
        return jsonResponse(status, legacy ? resultTo03(operation, result) : result);
      },
      events: (event) => [legacy ? eventTo03(event, call.ending) : event],
      error(error) {
        const refused = call.failure && statusOfFailure(call.failure, arrival.challenge);
        return failed(legacy, error, refused?.status, refused?.headers);
      },
    });
  }
}
