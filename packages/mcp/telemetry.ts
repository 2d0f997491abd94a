import type { JSONRPCResponse } from '@modelcontextprotocol/server';
import type { Catalog } from '../core/catalog/catalog.js';
import type { Operation } from '../core/telemetry/index.js';
import { mcpOperation, rpcFault, toolFault } from '../core/telemetry/mcp.js';
import { METHODS } from './methods.js';
import { LEGACY_VERSIONS, MODERN_VERSION } from './protocol.js';
import type { McpRequest } from './request.js';

const KNOWN_METHODS = new Set([...METHODS.keys(), 'initialize', 'ping', 'server/discover', 'subscriptions/listen']);
const KNOWN_VERSIONS = new Set([MODERN_VERSION, ...LEGACY_VERSIONS]);
const LONGEST_DETAIL = 1024;

const shortened = (value: unknown): string | undefined =>
  typeof value === 'string' ? value.slice(0, LONGEST_DETAIL) : undefined;

/** A request by the semantic conventions for MCP. Names that a caller made up stay out of span names and metrics. */
export function operationOf(request: McpRequest, catalog: Catalog): Operation<JSONRPCResponse> {
  const { message, caller, client, sender } = request;
  const method = KNOWN_METHODS.has(message.method) ? message.method : '_OTHER';
  const targets = method === 'tools/call' ? catalog.tools : method === 'prompts/get' ? catalog.prompts : undefined;
  const { name, attributes } = mcpOperation(method, targets?.get(message.params?.name as string)?.name);
  // The version of `initialize` is not settled until it is answered.
  const hasVersion = method !== 'initialize' && KNOWN_VERSIONS.has(client.protocolVersion);
  return {
    name,
    kind: 'server',
    duration: 'mcp.server.operation.duration',
    attributes: {
      ...attributes,
      ...(hasVersion && { 'mcp.protocol.version': client.protocolVersion }),
      ...(caller.transport === 'http' && { 'network.transport': 'tcp', 'network.protocol.name': 'http' }),
      ...(caller.transport === 'stdio' && { 'network.transport': 'pipe' }),
    },
    details: {
      'jsonrpc.request.id': shortened(String(message.id)),
      'mcp.resource.uri': shortened(message.params?.uri),
      'client.address': caller.address,
    },
    carrier: request.meta,
    header: sender.header,
    faultOf: (response) => ('error' in response ? rpcFault(response.error) : toolFault(response.result)),
  };
}
