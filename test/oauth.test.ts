import { Client, StreamableHTTPClientTransport, UnauthorizedError } from '@modelcontextprotocol/client';
import { UnauthorizedError as UnauthorizedV1 } from '@modelcontextprotocol/sdk/client/auth.js';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as TransportV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import express from 'express';
import { oauth2, type AppOptions, type OAuth2Options } from 'placard';
import { describe, expect, onTestFinished, test } from 'vitest';
import { guardedApp, strippingProxy } from './support/guarded-app.js';
import { loopbackServer } from './support/loopback.js';
import { oidcProvider, RESOURCE_SERVER, SigningInUser } from './support/oidc.js';

const info = { name: 'test', version: '1' };
const scopes = { 'billing:read': 'Read invoices', 'billing:write': 'Make refunds' };
const authAt = (issuer: string, rest?: Partial<OAuth2Options>) =>
  oauth2({ issuer, scopes, initialScopes: ['billing:read'], ...rest });

function v2(url: URL, user: SigningInUser, mode: 'auto' | 'legacy') {
  const client = new Client(info, { versionNegotiation: { mode } });
  const transport = new StreamableHTTPClientTransport(url, { authProvider: user });
  return { client, connect: () => client.connect(transport), finish: () => transport.finishAuth(user.callback) };
}

const CLIENTS = {
  'the v2 client, 2026': (url: URL, user: SigningInUser) => v2(url, user, 'auto'),
  'the v2 client, 2025': (url: URL, user: SigningInUser) => v2(url, user, 'legacy'),
  'the v1 client': (url: URL, user: SigningInUser) => {
    const client = new ClientV1(info);
    const transport = new TransportV1(url, { authProvider: user });
    return {
      client,
      connect: () => client.connect(transport),
      finish: () => transport.finishAuth(user.callback.get('code')!),
    };
  },
};

/** Each gives the base URL that a client is told. */
const SET_UPS: Record<string, (options: Partial<AppOptions>) => Promise<string>> = {
  'on its own port': async (options) => (await guardedApp(options).listen({ port: 0 })).url,
  'under its own base path': async (options) =>
    (await guardedApp({ ...options, basePath: '/billing' }).listen({ port: 0 })).url,
  'behind a proxy that strips a prefix': async (options) => {
    const proxy = await strippingProxy('/billing');
    const app = guardedApp({ ...options, publicUrl: proxy.url, trustProxy: ['127.0.0.1'] });
    proxy.upstream = (await app.listen({ port: 0 })).url;
    return proxy.url;
  },
  'in Express under a base path': async (options) => {
    const { server, url } = await loopbackServer();
    server.on('request', express().use(express.json()).use('/billing', guardedApp(options).handler));
    return `${url}/billing`;
  },
};

const isSentToSignIn = (error: unknown) => error instanceof UnauthorizedError || error instanceof UnauthorizedV1;

async function signIn(open: (typeof CLIENTS)[keyof typeof CLIENTS], base: string, user = new SigningInUser()) {
  const first = open(new URL(`${base}/mcp`), user);
  await expect(first.connect()).rejects.toSatisfy(isSentToSignIn);
  await first.finish();
  const { client, connect, finish } = open(new URL(`${base}/mcp`), user);
  onTestFinished(() => client.close());
  await connect();
  const call = async (name: string) => (await client.callTool({ name })).content;
  return { user, client, call, finish };
}

describe.each(Object.entries(SET_UPS))('%s', (_setUp, serve) => {
  test.each(Object.entries(CLIENTS))('%s discovers the issuer, gets a token and steps up', async (_client, open) => {
    const base = await serve({ auth: authAt(await oidcProvider()) });
    const { user, client, call, finish } = await signIn(open, base);
    expect(await call('who_am_i')).toMatchObject([{ text: 'clerk' }]);
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain('refund');

    await expect(call('refund')).rejects.toSatisfy(isSentToSignIn);
    await finish();
    expect(await call('refund')).toMatchObject([{ text: 'refund 1' }]);
    expect(user.asked).toEqual(['billing:read', 'billing:read billing:write']);
  });

  test("the card shows the public URL and the issuer's own endpoints", async () => {
    const issuer = await oidcProvider();
    const base = await serve({ auth: authAt(issuer) });
    expect(await (await fetch(`${base}/.well-known/mcp.json`)).json()).toMatchObject({
      endpoint: `${base}/mcp`,
      auth: { type: 'oauth2', authorizationUrl: `${issuer}/auth`, tokenUrl: `${issuer}/token`, scopes },
    });
  });
});

test.each(Object.entries(CLIENTS))('by default, %s registers itself and needs one sign-in', async (_client, open) => {
  const base = await SET_UPS['on its own port']!({ auth: oauth2({ issuer: await oidcProvider(), scopes }) });
  const { user, call } = await signIn(open, base, new SigningInUser({ registers: true }));
  expect(await call('refund')).toMatchObject([{ text: 'refund 1' }]);
  expect(user.asked).toHaveLength(1);
});

test('an opaque token is introspected, and a revoked one is renewed with the refresh token', async () => {
  const issuer = await oidcProvider('opaque');
  const base = await SET_UPS['on its own port']!({
    auth: authAt(issuer, { introspection: RESOURCE_SERVER, cacheMs: 0 }),
  });
  const user = new SigningInUser({ registers: true });
  const { call } = await signIn(CLIENTS['the v2 client, 2026'], base, user);
  const { access_token: token, refresh_token: refreshToken } = user.tokens();
  const statusWith = async (bearer: string) =>
    (await fetch(`${base}/mcp`, { method: 'POST', headers: { authorization: `Bearer ${bearer}` } })).status;
  expect(token).not.toContain('.');
  expect(await call('who_am_i')).toMatchObject([{ text: 'clerk' }]);
  expect([typeof refreshToken, await statusWith(refreshToken)]).toEqual(['string', 401]);

  const body = new URLSearchParams({ token, client_id: user.clientInformation().client_id });
  await fetch(`${issuer}/token/revocation`, { method: 'POST', body });
  expect(await statusWith(token)).toBe(401);
  expect(await call('who_am_i')).toMatchObject([{ text: 'clerk' }]);
  expect(user.asked).toHaveLength(1);
});

test("one server's token is refused by another that has the same issuer", async () => {
  const issuer = await oidcProvider();
  const serve = () => SET_UPS['on its own port']!({ auth: authAt(issuer) });
  const { user } = await signIn(CLIENTS['the v1 client'], await serve());
  const headers = { authorization: `Bearer ${user.tokens().access_token}` };
  const response = await fetch(`${await serve()}/mcp`, { method: 'POST', headers });
  expect([response.status, await response.text()]).toEqual([401, expect.stringContaining('audience')]);
});
