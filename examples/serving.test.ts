import { once } from 'node:events';
import { Client } from '@modelcontextprotocol/client';
import { InMemoryTransport } from 'placard/sdk';
import { expect, onTestFinished, test } from 'vitest';
import { testApp } from '../test/support/apps.js';
import { Library } from './handlers.js';
import { insideExpress, onAnSdkTransport, onAWebRuntime, onItsOwnPort } from './serving.js';

const library = () => testApp({ services: [new Library()], auth: 'none' }).app;
const endpointOn = async (response: Promise<Response>) => ((await (await response).json()) as any).endpoint;

test('on its own port', async () => {
  const endpoint = await onItsOwnPort(library(), 0);
  expect(await endpointOn(fetch(new URL('/.well-known/mcp.json', endpoint)))).toBe(endpoint);
});

test('inside Express', async () => {
  const server = insideExpress(library()).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  const origin = `http://127.0.0.1:${(server.address() as any).port}`;
  expect(await endpointOn(fetch(`${origin}/.well-known/mcp.json`))).toBe(`${origin}/billing/mcp`);
});

test('on a web runtime', async () => {
  expect(await endpointOn(onAWebRuntime(library()).fetch(new Request('http://localhost/.well-known/mcp.json')))).toBe(
    'http://localhost/mcp',
  );
});

test('on an SDK transport', async () => {
  const [near, far] = InMemoryTransport.createLinkedPair();
  await onAnSdkTransport(library(), far);
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(near);
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['find_book', 'draw_shelves']);
});
