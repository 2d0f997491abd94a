import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport as InMemoryV1 } from '@modelcontextprotocol/sdk/inMemory.js';
import express from 'express';
import { Service, Tool, type Context } from 'placard';
import { InMemoryTransport } from 'placard/sdk';
import { expect, onTestFinished, test } from 'vitest';
import { Showcase } from './fixtures/showcase.js';
import { serve, testApp } from './support/apps.js';
import { CLIENTS, connect, YES } from './support/clients.js';
import { post, replyOf } from './support/wire.js';

async function listen(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as any).port}`;
}
const getJson = async (url: string): Promise<any> => (await fetch(url)).json();
const INFO = { name: 'test', version: '1' };
const PARSERS = {
  none: [],
  json: [express.json()],
  text: [express.text({ type: '*/*' })],
  raw: [express.raw({ type: '*/*' })],
  unrelated: [express.urlencoded()],
};

test.each(Object.entries(PARSERS))('Express with the body parser: %s', async (_name, parsers) => {
  const { app } = testApp({ services: [new Showcase()], limits: { maxDepth: 10, maxBodyBytes: 2000 } });
  const host = express()
    .use(app.wellKnown, ...parsers)
    .use('/api/billing', app.handler)
    .get('/api/billing/own', (_req, res) => void res.json('own'));
  const origin = await listen(host);
  const url = `${origin}/api/billing`;

  expect((await getJson(`${origin}/.well-known/mcp.json`)).endpoint).toBe(`${url}/mcp`);
  const [{ url: cardUrl }] = (await getJson(`${origin}/.well-known/ai-catalog.json`)).entries;
  expect((await getJson(cardUrl)).remotes[0].url).toBe(`${url}/mcp`);
  expect(await getJson(`${url}/own`)).toBe('own');
  for (const kind of CLIENTS) {
    const { call } = await connect(kind, { url }, { onElicit: () => YES });
    expect((await call('confirmed')).content).toEqual([{ type: 'text', text: 'true' }]);
  }
  expect((await replyOf(post(url, `${'['.repeat(11)}${']'.repeat(11)}`))).error.message).toContain('limit of 10');
  expect((await post(url, { padding: ' '.repeat(2000) })).status).toBe(413);
});

test('node:http, and listen under a base path', async () => {
  const bare = await listen(testApp({ services: [new Showcase()] }).app.handler);
  const { url } = await serve({ services: [new Showcase()], basePath: '/billing' });
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/billing$/);
  for (const base of [bare, url]) {
    expect((await (await connect('v1', { url: base })).call('numbers')).structuredContent).toEqual({ result: [1, 2] });
    expect((await getJson(`${base}/.well-known/mcp.json`)).endpoint).toBe(`${base}/mcp`);
    expect((await fetch(`${base}/other`)).status).toBe(404);
  }
});

test.each(['legacy', 'auto'] as const)('app.fetch, with a client in the mode %s', async (mode) => {
  const showcase = new Showcase();
  const { app } = testApp({ services: [showcase] });
  const client = new Client(INFO, { versionNegotiation: { mode }, capabilities: { elicitation: {} } });
  client.setRequestHandler('elicitation/create', () => YES as any);
  const fetch = (url: string | URL, init?: RequestInit) =>
    app.fetch(new Request(url, init), { remoteAddress: '127.0.0.1' });
  await client.connect(new StreamableHTTPClientTransport(new URL('http://localhost/mcp'), { fetch }));
  onTestFinished(() => client.close());

  expect((await client.callTool({ name: 'confirmed' })).content).toEqual([{ type: 'text', text: 'true' }]);
  const cancel = new AbortController();
  await expect(
    client.callTool({ name: 'wait' }, { signal: cancel.signal, onprogress: () => cancel.abort('Enough') }),
  ).rejects.toThrow('Enough');
  await expect.poll(() => showcase.cancelled).toBe(1);
});

test('app.fetch serves no unknown peer until the app has decided on auth', async () => {
  const ping = () =>
    new Request('http://localhost/mcp', {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: '{"jsonrpc":"2.0","id":1,"method":"ping"}',
    });
  const refused = await testApp({ services: [] }).app.fetch(ping());
  expect([refused.status, await refused.text()]).toEqual([403, expect.stringContaining("auth: 'none'")]);
  expect((await testApp({ services: [], auth: 'none' }).app.fetch(ping())).status).toBe(200);
});

@Service({ transports: ['socket'] })
class SocketOnly {
  @Tool({ scopes: ['admin'] }) whoAmI(_: object, ctx: Context) {
    return `${ctx.principal.id} on ${ctx.transport}`;
  }
}

test.each([
  ['1.x', InMemoryV1, () => new ClientV1(INFO)],
  ['2.x in 2025', InMemoryTransport, () => new Client(INFO)],
  ['2.x in 2026', InMemoryTransport, () => new Client(INFO, { versionNegotiation: { mode: { pin: '2026-07-28' } } })],
])('app.connect on a transport of the SDK %s', async (_name, Pair, makeClient) => {
  const { app, log } = testApp({ services: [new SocketOnly()] });
  const open = async (options: object) => {
    const [near, far] = Pair.createLinkedPair();
    await app.connect(far, options);
    const client: any = makeClient();
    await client.connect(near);
    return client;
  };
  const principal = { id: 'ops', scopes: ['admin'] };
  const admin = await open({ name: 'socket', principal });
  expect((await admin.callTool({ name: 'who_am_i' })).content[0].text).toBe('ops on socket');
  expect((await (await open({ principal })).listTools()).tools).toEqual([]);
  const warnings = () => log.filter(({ level }) => level === 'warn');
  expect(warnings()).toEqual([]);

  await expect((await open({ name: 'socket' })).callTool({ name: 'who_am_i' })).rejects.toThrow('admin');
  expect(warnings()).toMatchObject([{ locked: ['who_am_i'] }]);
  const closed = new Promise((resolve) => (admin.onclose = () => resolve('closed')));
  await app.close();
  expect(await closed).toBe('closed');
});

test('a card has an ETag and open CORS, shows the public URL, and follows the catalog', async () => {
  class Extra {
    @Tool({ scopes: ['extra'] }) extra() {}
    @Tool({ visible: () => true }) unlisted() {}
  }
  const { app, url } = await serve({
    services: [new SocketOnly()],
    auth: 'none',
    publicUrl: 'https://api.example.com/billing/',
    description: 'é'.repeat(150),
  });
  const response = await fetch(`${url}/mcp/server-card`, { headers: { origin: 'https://elsewhere.example' } });
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'content-type': 'application/mcp-server-card+json',
    'access-control-allow-origin': '*',
  });
  const card: any = await response.json();
  expect([card.name, card.description.length, card.remotes[0].url]).toEqual([
    'com.example.api/test',
    100,
    'https://api.example.com/billing/mcp',
  ]);
  expect((await app.cards())['/mcp/server-card']).toEqual(card);
  expect(
    (await fetch(`${url}/billing/mcp/server-card`, { headers: { 'if-none-match': response.headers.get('etag')! } }))
      .status,
  ).toBe(304);

  const tools = async () => (await getJson(`${url}/.well-known/mcp.json`)).tools;
  const extra = new Extra();
  expect(await tools()).toEqual([]);
  app.add(extra);
  expect(await tools()).toMatchObject([{ name: 'extra', scopes: ['extra'] }]);
  await app.remove(extra);
  expect(await tools()).toEqual([]);
});
