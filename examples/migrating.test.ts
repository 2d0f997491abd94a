import { Client } from '@modelcontextprotocol/client';
import { createMcpHandler, InMemoryTransport, McpServer, serveStdio, type McpHttpHandler } from 'placard/sdk';
import { expect, onTestFinished, test } from 'vitest';
import { CLIENTS, connect } from '../test/support/clients.js';
import { fetchServer } from '../test/support/fetch-server.js';
import { halfMoved, registerGetInvoice } from './migrating.js';

const authInfo = { token: 't', clientId: 'desk', scopes: ['billing:read'], extra: { sub: 'ada' } };
const signedIn = (handler: McpHttpHandler) => fetchServer((request) => handler.fetch(request, { authInfo }));

function moved() {
  const made = halfMoved();
  onTestFinished(() => made.app.close());
  return made;
}

test.each(CLIENTS)('%s gets the same answers from a tool before and after its move', async (kind) => {
  const unmoved = createMcpHandler(() => {
    const server = new McpServer({ name: 'billing', version: '1.0.0' });
    registerGetInvoice(server);
    return server;
  });
  const before = await connect(kind, await signedIn(unmoved));
  const after = await connect(kind, await signedIn(moved().handler));
  for (const id of ['INV-1', 'INV-2']) {
    const { _meta, ...result } = await before.call('get_invoice', { id });
    expect(JSON.stringify(result)).toContain(id);
    expect(await after.call('get_invoice', { id })).toMatchObject(result);
  }
  expect((await after.client.listTools()).tools.map(({ name }) => name)).toEqual(['count_invoices', 'get_invoice']);
  expect((await after.call('count_invoices')).content).toEqual([{ type: 'text', text: '1' }]);
});

test.each(['legacy', 'auto'] as const)('the factory of `serveStdio` can attach too (%s)', async (mode) => {
  const { app } = moved();
  const [near, far] = InMemoryTransport.createLinkedPair();
  const factory = async () => {
    const server = new McpServer({ name: 'billing', version: '1.0.0' });
    await app.attach(server, { principal: { id: 'me', scopes: ['billing:read'] } });
    return server;
  };
  serveStdio(factory, { transport: far });
  const client = new Client({ name: 'test', version: '1.0.0' }, { versionNegotiation: { mode } });
  await client.connect(near);
  onTestFinished(() => client.close());
  expect(client.getNegotiatedProtocolVersion()).toMatch(mode === 'auto' ? /^2026/ : /^2025/);
  const { structuredContent } = await client.callTool({ name: 'get_invoice', arguments: { id: 'INV-1' } });
  expect(structuredContent).toEqual({ id: 'INV-1', total: 120 });
});
