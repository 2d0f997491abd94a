import { readFileSync } from 'node:fs';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import pg from 'pg';
import type { App } from 'placard';
import { afterEach, expect, it, onTestFinished, vi } from 'vitest';
import { tempFolder } from '../packages/store/fixtures/helpers.js';
import { MIGRATIONS } from '../packages/store/migrations.js';
import { hasPostgres, startPostgres } from '../test/support/servers.js';
import { fromEnvironment, onOwnPool, Refunds } from './store.js';

afterEach(() => vi.unstubAllEnvs());

async function refundOn(app: App) {
  const { url } = await app.listen({ port: 0 });
  const client = new Client({ name: 'test', version: '1.0.0' });
  try {
    await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`)));
    return (await client.callTool({ name: 'refund', arguments: { requestId: 'r-1', amount: 5 } })).content;
  } finally {
    await client.close();
    await app.close();
  }
}

const REFUNDED = [{ type: 'text', text: 'Refunded 5' }];

it('remembers a refund across a restart, in the default file', async () => {
  vi.stubEnv('PLACARD_DATA_DIR', tempFolder()).stubEnv('DATABASE_URL', '').stubEnv('REDIS_URL', '');
  const refunds = new Refunds();
  expect(await refundOn(fromEnvironment(refunds))).toEqual(REFUNDED);
  expect(await refundOn(fromEnvironment(refunds))).toEqual(REFUNDED);
  expect(refunds.made).toHaveLength(1);
});

it('does not start in production without a store', () => {
  vi.stubEnv('NODE_ENV', 'production').stubEnv('DATABASE_URL', '').stubEnv('REDIS_URL', '');
  expect(() => fromEnvironment(new Refunds())).toThrow(/must name one/);
});

it.runIf(hasPostgres())("makes a refund once on two replicas, on the team's own pool", async () => {
  const server = await startPostgres();
  const pool = new pg.Pool({ connectionString: server.url }).on('error', () => {});
  onTestFinished(() => pool.end().finally(() => server.stop()));
  const refunds = new Refunds();
  const replicas = [onOwnPool(refunds, pool, server.url), onOwnPool(refunds, pool, server.url)];
  expect(await Promise.all(replicas.map(refundOn))).toEqual([REFUNDED, REFUNDED]);
  expect(refunds.made).toHaveLength(1);
  expect((await pool.query('select finished from placard.placard_runs')).rows).toEqual([{ finished: 1 }]);
});

it('is documented with its current format', () => {
  const page = readFileSync(new URL('../docs/store.md', import.meta.url), 'utf8');
  expect(page).toContain(`The current format is ${MIGRATIONS.length}.`);
});
