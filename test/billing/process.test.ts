import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connect, YES } from '../support/clients.js';
import { ROOT, tsxArgs } from '../support/processes.js';
import { stubIssuer } from '../support/stub-issuer.js';
import { FORMS, modern } from '../support/wire.js';
import { KEY, MAIN, run, settings, SIGNED, tempFolder } from './support.js';

const APP = 'templates/billing/src/app.ts';
const MARCH = { customerId: 'C-5678', month: '2026-03' };

async function start(env: Record<string, string>) {
  const server = run(env);
  const url = await server.url();
  return { ...server, url, ...(await connect('v2 in 2026', { url, headers: SIGNED }, { onElicit: () => YES })) };
}

const README_START = /^npm ci && (npm [\w ]+?) +# the billing server/m.exec(
  readFileSync(join(ROOT, 'README.md'), 'utf8'),
);

test.each([
  ["the README's start command", README_START?.[1]?.split(' ') ?? []],
  ['`placard dev`', [process.execPath, ...tsxArgs('packages/cli/bin.ts'), 'dev', APP, '--no-console']],
])('%s needs no set-up, and prints a key that works', async (_name, command) => {
  const server = run({ PORT: '0', PLACARD_DATA_DIR: tempFolder() }, command);
  const headers = { 'x-api-key': await server.printed(/X-API-Key: (\S+)\n/, 'stderr') };
  const { call } = await connect('v1', { url: await server.printed(/(http:\S+)\/mcp\n/), headers });
  expect((await call('get_invoice', MARCH)).structuredContent.total).toBe(1_250_000);
});

test('loading the app prints nothing, makes no file and leaves nothing open', async () => {
  const folder = tempFolder();
  const { exit, output } = run({ PLACARD_DATA_DIR: folder }, [process.execPath, ...tsxArgs(APP)]);
  expect([await exit, output, readdirSync(folder)]).toEqual([0, { stdout: '', stderr: '' }, []]);
});

test('on stdio, stdout has only the protocol, and the process ends with its input', async () => {
  const { child, exit, output, printed } = run({ PLACARD_DATA_DIR: tempFolder() }, [
    process.execPath,
    ...tsxArgs(MAIN),
    '--stdio',
  ]);
  child.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
  await printed(/(\n)/);
  child.stdin.end();
  expect(await exit).toBe(0);
  expect(JSON.parse(output.stdout)).toEqual({ jsonrpc: '2.0', id: 1, result: {} });
});

test('production refuses to start without its settings, and names each', async () => {
  const { exit, output } = run({ NODE_ENV: 'production' });
  expect(await exit).toBe(1);
  expect(output.stderr).toMatch(/BILLING_DB: .*BILLING_API_KEY: .*OAUTH_ISSUER: .*PUBLIC_URL: /s);
});

test('production has no sample data, and prints no key', async () => {
  const { url: OAUTH_ISSUER } = await stubIssuer();
  const env = settings({ NODE_ENV: 'production', OAUTH_ISSUER, PUBLIC_URL: 'https://billing.example.com' });
  const { call, stop, output } = await start(env);
  expect((await call('get_invoice', MARCH)).content).toMatchObject([{ text: 'No invoice for C-5678 in 2026-03' }]);
  expect(await stop('SIGINT')).toBe(0);
  expect(output.stdout + output.stderr).not.toContain(KEY);
});

test.each(['SIGTERM', 'SIGKILL'] as const)('refunds and their request ids outlast %s', async (signal) => {
  const env = settings();
  const request = { invoiceId: 'INV-1234', amount: 1000, requestId: 'r-1' };
  const before = await start(env);
  const first = await before.call('create_refund', request);
  expect(await before.stop(signal)).toBe(signal === 'SIGTERM' ? 0 : null);

  const after = await start(env);
  expect(await after.call('create_refund', request)).toEqual(first);
  expect((await after.call('get_invoice', MARCH)).structuredContent.refunded).toBe(1000);
});

test('a confirmation that was asked before a restart is answered after it', async () => {
  const env = settings();
  const params = { name: 'create_refund', arguments: { invoiceId: 'INV-1234', amount: 600_000 } };
  const options = { headers: SIGNED, capabilities: FORMS };
  const before = run(env);
  const { requestState, inputRequests } = (await modern(await before.url(), 'tools/call', params, options)).result;
  await before.stop('SIGTERM');

  const inputResponses = { [Object.keys(inputRequests)[0]!]: YES };
  const { result } = await modern(
    await run(env).url(),
    'tools/call',
    { ...params, requestState, inputResponses },
    options,
  );
  expect(result.structuredContent).toMatchObject({ id: 'REF-1', amount: 600_000 });
});

test('two processes on one new file never refund more than was paid, nor one request twice', async () => {
  const env = settings();
  const servers = await Promise.all([start(env), start(env)]);
  const amounts = Array.from({ length: 20 }, (_, index) => 100_000 + index);
  const pairs = await Promise.all(
    amounts.map((amount) => {
      const request = { invoiceId: 'INV-1234', amount, requestId: `r-${amount}` };
      return Promise.all(servers.map(({ call }) => call('create_refund', request)));
    }),
  );
  for (const [one, other] of pairs) expect(other).toEqual(one);
  const made = pairs.flatMap(([{ structuredContent }]) => structuredContent ?? []);
  const refused = pairs.flatMap(([{ isError, content }]) => (isError ? content[0].text : []));
  expect(made).toHaveLength(12);
  expect(refused).toEqual(Array(8).fill(expect.stringMatching(/^Only ₩49,\d+ of INV-1234/)));
  const { refunded } = (await servers[0].call('get_invoice', MARCH)).structuredContent;
  expect(refunded).toBe(made.reduce((sum, { amount }) => sum + amount, 0));
});
