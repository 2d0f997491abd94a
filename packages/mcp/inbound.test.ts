import { classifyInboundRequest } from '@modelcontextprotocol/server';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readInbound } from './inbound.js';

const oneOf = (...values: unknown[]) => fc.constantFrom(...values);
const mostly = (usual: unknown, ...others: unknown[]) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight: 6 }, oneOf(undefined, ...others));

const meta = fc.record({
  'io.modelcontextprotocol/protocolVersion': mostly('2026-07-28', '2025-11-25', 7),
  'io.modelcontextprotocol/clientCapabilities': mostly({}, { roots: 1 }, null),
  'io.modelcontextprotocol/clientInfo': mostly({ name: 'a', version: '1' }, { name: 1 }),
  'io.modelcontextprotocol/logLevel': mostly(undefined, 'info', 'loud'),
  progressToken: mostly(1, 'a', 1.5, {}),
});
const message = fc.record({
  jsonrpc: mostly('2.0', '1.0'),
  id: mostly(1, 'a', null, 1.5),
  method: mostly('tools/call', 'initialize', 1),
  params: fc.oneof(fc.record({ _meta: meta }), fc.record({ _meta: meta }), oneOf(undefined, {}, [], { _meta: 1 })),
  result: mostly(undefined, {}),
});
const headers = fc.record({
  'mcp-protocol-version': mostly('2026-07-28', '2025-11-25', 'null'),
  'mcp-method': mostly('tools/call', 'initialize'),
});

test('whatever came before, a message gets the verdict that the SDK gives it', () => {
  const kinds = new Set<string>();
  fc.assert(
    fc.property(message, headers, (sent, given: Record<string, any>) => {
      const body = JSON.parse(JSON.stringify(sent));
      const { kind } = classifyInboundRequest({
        httpMethod: 'POST',
        protocolVersionHeader: given['mcp-protocol-version'],
        mcpMethodHeader: given['mcp-method'],
        body,
      });
      const inbound = readInbound(body, (name) => given[name]);
      expect(inbound.rejection ? 'reject' : inbound.modern ? 'modern' : 'legacy').toBe(kind);
      kinds.add(kind);
    }),
    { seed: 1, numRuns: 4000 },
  );
  expect(kinds).toEqual(new Set(['modern', 'legacy', 'reject']));
});
