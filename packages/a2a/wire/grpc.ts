import { promisify } from 'node:util';
import { LegacyA2AService, legacyGrpcService } from '@a2a-js/sdk/compat/v0_3/server/grpc';
import { VersionNotSupportedError } from '@a2a-js/sdk/errors';
import { buildGrpcErrorMetadata, grpcStatusFor } from '@a2a-js/sdk/errors/grpc';
import { A2AService, grpcService } from '@a2a-js/sdk/server/grpc';
import { Metadata, Server, ServerCredentials, status } from '@grpc/grpc-js';
import type * as Grpc from '@grpc/grpc-js';
import type { Caller } from '../../core/caller.js';
import type { Unchecked } from '../../core/hooks.js';
import type { Challenge } from '../../http/refusals.js';
import type { HttpRequest, HttpResponse } from '../../http/types.js';
import type { Agent } from '../agent.js';
import { AgentCall } from '../call.js';
import type { GrpcOptions } from '../options.js';
import { rpcErrorOf, statusOfFailure, versionOf } from './faults.js';

const DEFAULT_PORT = 50_051;
const LAST_RESPONSES_MS = 2000;
const CODES: Readonly<Record<number, status>> = {
  400: status.INVALID_ARGUMENT,
  401: status.UNAUTHENTICATED,
  403: status.PERMISSION_DENIED,
  429: status.RESOURCE_EXHAUSTED,
  503: status.UNAVAILABLE,
};

type Rpc = Grpc.ServerUnaryCall<unknown, unknown> | Grpc.ServerWritableStream<unknown, unknown>;
type Fault = Partial<Grpc.StatusObject>;

/** The gate that stands before HTTP. */
export type Admit = (
  request: HttpRequest,
) => Promise<HttpResponse | { readonly caller: Caller; readonly baseUrl: string; readonly challenge: Challenge }>;

export interface GrpcListener {
  readonly address: string;
  readonly port: number;
  close(): Promise<void>;
}

function requestOf(rpc: Rpc, secure: boolean, port: number): HttpRequest {
  return {
    method: 'POST',
    path: '/a2a',
    query: '',
    mountPath: '',
    secure,
    port,
    peer: rpc
      .getPeer()
      .replace(/:\d+$/, '')
      .replace(/^\[|\]$/g, ''),
    header: (name) => (name === 'host' ? rpc.getHost() : rpc.metadata.get(name).join(', ') || undefined),
    json: () => Promise.resolve(rpc.request),
    onDisconnect: (listener) => (rpc.cancelled ? listener() : void rpc.once('cancelled', listener)),
  };
}

function faultOf(httpStatus: number, details: string, headers: Record<string, string> = {}): Fault {
  const metadata = new Metadata();
  for (const name of ['www-authenticate', 'retry-after']) if (headers[name]) metadata.set(name, headers[name]);
  return { code: CODES[httpStatus] ?? status.INTERNAL, details, metadata };
}

function versionFault(request: HttpRequest, dialect: string): Fault | undefined {
  try {
    if ((versionOf(request.header('a2a-version')) ?? dialect) === dialect) return undefined;
    throw new VersionNotSupportedError(`This service is of A2A ${dialect}`);
  } catch (thrown) {
    const error = thrown as VersionNotSupportedError;
    return { code: grpcStatusFor(error), details: error.message, metadata: buildGrpcErrorMetadata(Metadata, error) };
  }
}

/** The SDK gives a status to A2A's own errors only. */
function mended(fault: Fault, call: AgentCall, challenge: Challenge): Fault {
  if (call.failure) {
    const refused = statusOfFailure(call.failure, challenge);
    return faultOf(refused.status, call.failure.message, refused.headers);
  }
  if (fault.code !== status.UNKNOWN) return fault;
  return faultOf(call.arrived ? 500 : 400, rpcErrorOf(new Error(), call).message);
}

/** Serves A2A 1.0 and 0.3 over gRPC. */
export async function listenGrpc(
  agent: Agent,
  admit: Admit,
  { port = DEFAULT_PORT, host = '127.0.0.1', tls }: GrpcOptions,
): Promise<GrpcListener> {
  const { limits, pipeline } = agent.host;
  const server = new Server({ 'grpc.max_receive_message_length': limits.maxBodyBytes });
  const calls = new WeakMap<object, AgentCall>();
  const options = {
    requestHandler: agent,
    // The SDK shows the gRPC call only to the first of these, and asks the second for the context.
    userBuilder: (rpc: object) => Promise.resolve({ isAuthenticated: false, userName: '', call: calls.get(rpc) }),
    contextBuilder: ({ user }: Unchecked): AgentCall => user.call,
  };

  async function serve(
    method: Unchecked,
    dialect: '1.0' | '0.3',
    rpc: Rpc,
    done?: Grpc.sendUnaryData<unknown>,
  ): Promise<void> {
    const fail = (fault: Fault): void => (done ? done(fault) : void rpc.emit('error', fault));
    try {
      const request = requestOf(rpc, tls !== undefined, bound);
      const admitted = await admit(request);
      if ('status' in admitted) {
        return fail(faultOf(admitted.status, JSON.parse(admitted.body as string).error_description, admitted.headers));
      }
      const call = new AgentCall(request, admitted.caller, admitted.baseUrl, dialect);
      const fault = versionFault(request, dialect);
      if (fault) return fail(fault);
      calls.set(rpc, call);
      const mend = (error: Fault): Fault => Object.assign(error, mended(error, call, admitted.challenge));
      if (done) return await method(rpc, (error: Fault | null, value: unknown) => done(error && mend(error), value));
      const stream = rpc as Grpc.ServerWritableStream<Unchecked, Unchecked>;
      const write = stream.write.bind(stream);
      stream.write = (event: Unchecked): boolean => {
        // The SDK's 0.3 layer does not mark a stream that ends in a question as final.
        if (dialect === '0.3' && event.payload?.$case === 'statusUpdate') event.payload.value.final = call.ending;
        return write(event);
      };
      await method(stream.prependListener('error', mend));
    } catch (error) {
      fail(faultOf(500, pipeline.failureOf(error).message));
    }
  }

  const services = [
    ['1.0', A2AService, grpcService(options)],
    ['0.3', LegacyA2AService, legacyGrpcService(options)],
  ] as const;
  for (const [dialect, definition, methods] of services) {
    const gated = Object.entries(methods).map(([name, method]) => [
      name,
      (rpc: Rpc, done?: Grpc.sendUnaryData<unknown>) => void serve(method, dialect, rpc, done),
    ]);
    server.addService(definition, Object.fromEntries(gated));
  }

  const credentials = tls
    ? ServerCredentials.createSsl(null, [{ private_key: Buffer.from(tls.key), cert_chain: Buffer.from(tls.cert) }])
    : ServerCredentials.createInsecure();
  const named = (name: string): string => (name.includes(':') ? `[${name}]` : name);
  const bound = await promisify(server.bindAsync.bind(server))(`${named(host)}:${port}`, credentials);
  return {
    address: `${host === '0.0.0.0' || host === '::' ? '127.0.0.1' : named(host)}:${bound}`,
    port: bound,
    async close() {
      const deadline = setTimeout(() => server.forceShutdown(), LAST_RESPONSES_MS);
      await new Promise((closed) => server.tryShutdown(closed));
      clearTimeout(deadline);
    },
  };
}
