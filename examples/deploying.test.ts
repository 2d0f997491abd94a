import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { startProcess } from '../test/faults/cluster.js';
import { tsxArgs } from '../test/support/processes.js';
import { hasHaproxy, hasPostgres, startHaproxy, startPostgres } from '../test/support/servers.js';
import { modern } from '../test/support/wire.js';
import { Orders, ordersApp } from './deploying.js';

const API_KEY = 'a-long-secret-for-this-test-alone';

test('is ready while its warehouse can be reached', async () => {
  const orders = new Orders();
  const app = ordersApp({ API_KEY, DATABASE_URL: 'memory' }, orders);
  onTestFinished(() => app.close());
  const { url } = await app.listen({ port: 0 });
  const readiness = async () => (await fetch(`${url}/readyz`)).status;
  expect(await readiness()).toBe(200);
  orders.isReachable = () => false;
  await expect.poll(readiness).toBe(503);
});

test.runIf(hasPostgres() && hasHaproxy())(
  'behind HAProxy, a replica stops and no call fails',
  { timeout: 120_000 },
  async () => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.stop());
    const settings = [`API_KEY=${API_KEY}`, `DATABASE_URL=${postgres.url}`, 'PORT=0', 'TRUST_PROXY=127.0.0.1'];
    const command = ['env', ...settings, process.execPath, ...tsxArgs('examples/deploying.ts')];
    const replicas = await Promise.all(
      [1, 2, 3].map(() => startProcess(command, (end) => onTestFinished(() => end().then(() => {})))),
    );
    const proxy = await startHaproxy(
      readFileSync(new URL('deploying/haproxy.cfg', import.meta.url), 'utf8'),
      Object.fromEntries(replicas.map(({ url }, n) => [`REPLICA_${n + 1}`, new URL(url).host])),
    );
    onTestFinished(() => proxy.stop());
    const ship = async () => {
      const params = { name: 'ship', arguments: { orderId: 'O-1' } };
      const { status, result } = await modern(proxy.url, 'tools/call', params, { headers: { 'x-api-key': API_KEY } });
      return `${status} ${result?.content[0].text}`;
    };

    const replies = new Set([await ship()]);
    const stopping = replicas[0]!.end('SIGTERM');
    while (replicas[0]!.isRunning()) replies.add(await new Promise((go) => setTimeout(go, 20)).then(ship));
    for (let n = 0; n < 3; n++) replies.add(await ship());
    expect([await stopping, ...replies]).toEqual([0, expect.stringMatching(/^200 Shipped O-1/)]);
  },
);
