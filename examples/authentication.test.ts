import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, onTestFinished, test } from 'vitest';
import { stubIssuer } from '../test/support/stub-issuer.js';
import { accountApp, sessions } from './authentication.js';

test('each way of signing in names its caller', async () => {
  const issuer = await stubIssuer();
  const app = accountApp(issuer.url, 'reports-secret');
  onTestFinished(() => app.close());
  const { url } = await app.listen({ port: 0 });

  async function whoAmI(headers: Record<string, string>) {
    const client = new Client({ name: 'test', version: '1' });
    onTestFinished(() => client.close());
    await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit: { headers } }));
    return (await client.callTool({ name: 'who_am_i' })).content;
  }
  const token = async (claims: object) => ({
    authorization: `Bearer ${await issuer.sign({ aud: 'https://api.example.com/account/mcp', scope: 'billing:read', ...claims })}`,
  });
  sessions.set('s-1', { id: 'visitor', scopes: ['billing:read'] });

  expect(await whoAmI(await token({ org_id: 'acme' }))).toMatchObject([{ text: 'clerk of acme' }]);
  expect(await whoAmI({ 'x-api-key': 'reports-secret' })).toMatchObject([{ text: 'reports of no tenant' }]);
  expect(await whoAmI({ 'x-session': 's-1' })).toMatchObject([{ text: 'visitor of no tenant' }]);
  await expect(whoAmI(await token({}))).rejects.toThrow('may not use this server');
  await expect(whoAmI({})).rejects.toThrow('Sign in');
});
