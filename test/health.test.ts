import { get } from 'node:http';
import { apiKey, createApp, type HealthCheck } from 'placard';
import { expect, test, vi } from 'vitest';
import { serve, testApp } from './support/apps.js';

const statusOf = async (url: string, init?: RequestInit) => (await fetch(url, init)).status;

test('a probe needs no credentials and may come by any Host, from any address', async () => {
  const auth = [apiKey({ header: 'X-API-Key', keys: { 'a-long-secret-for-this-test-alone': { id: 'a' } } })];
  const { url } = await serve({ services: [], auth, publicUrl: 'https://shop.example.com' });
  const byHost = (path: string) =>
    new Promise((resolve) =>
      get(url + path, { headers: { host: 'pod-7.internal:8080' } }, (res) => resolve(res.resume().statusCode)),
    );
  expect([await byHost('/healthz'), await byHost('/readyz'), await byHost('/mcp')]).toEqual([200, 200, 403]);

  const { app } = testApp({ services: [] });
  const response = await app.fetch(new Request('http://pod.internal/readyz'));
  expect([await response.json(), response.headers.get('cache-control')]).toEqual([{ status: 'ok' }, 'no-store']);
});

test('probes answer GET and HEAD, at the root and under the base path, unless they are turned off', async () => {
  const { url, port } = await serve({ services: [], basePath: '/shop' });
  expect(await statusOf(`${url}/readyz`, { method: 'HEAD' })).toBe(200);
  expect(await statusOf(`http://127.0.0.1:${port}/healthz`)).toBe(200);
  expect(await statusOf(`${url}/healthz`, { method: 'POST' })).toBe(405);
  expect(await statusOf(`${(await serve({ services: [], health: false })).url}/healthz`)).toBe(404);
});

test.each<[string, HealthCheck]>([
  ['returns false', () => false],
  ['throws', () => JSON.parse('postgres://secret')],
  ['rejects', () => Promise.reject(new Error('postgres://secret'))],
  ['never ends', () => new Promise(() => {})],
])('a check that %s fails its own probe, and only the log says why', async (_, failing) => {
  let check = failing;
  const { url, log } = await serve({
    services: [],
    health: { ready: { ledger: (probe) => check(probe) }, timeoutMs: 50 },
  });
  const response = await fetch(`${url}/readyz`);
  expect([response.status, await response.text()]).toEqual([503, '{"status":"unavailable"}']);
  expect(await statusOf(`${url}/healthz`)).toBe(200);

  check = () => {};
  await expect.poll(() => statusOf(`${url}/readyz`)).toBe(200);
  expect(log.filter((line) => line.check)).toMatchObject([
    { level: 'warn', check: 'ledger', err: { message: expect.any(String) } },
    { level: 'info', check: 'ledger' },
  ]);
});

test('a liveness check that is late is told to stop', async () => {
  let signal: AbortSignal | undefined;
  const loop: HealthCheck = (probe) => new Promise(() => (signal = probe.signal));
  const { url } = await serve({ services: [], health: { live: { loop }, timeoutMs: 20 } });
  expect([await statusOf(`${url}/healthz`), signal?.aborted]).toEqual([503, true]);
});

test('a flood of probes runs a check once', async () => {
  const ledger = vi.fn(async () => true);
  const { app } = testApp({ services: [], health: { ready: { ledger } } });
  const responses = await Promise.all(Array.from({ length: 100 }, () => app.fetch(new Request('http://pod/readyz'))));
  expect([new Set(responses.map(({ status }) => status)), ledger.mock.calls.length]).toEqual([new Set([200]), 1]);
});

test('a check that is no function fails in createApp', () => {
  const health = { ready: { ledger: true } } as never;
  expect(() => createApp({ name: 'a', version: '1', description: 'a', services: [], health })).toThrow('health.ready');
});
