// A replica stalls, while its 2025 client goes on through another.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { clerkAt, signedIn } from './faults/clerks.js';
import { testCluster, type Replica } from './faults/cluster.js';
import { hasPostgres, hasRedis, startPostgres, startRedis, type TestServer } from './support/servers.js';
import { legacySession, messagesOf } from './support/wire.js';

async function started(start: () => Promise<TestServer>): Promise<string> {
  const server = await start();
  onTestFinished(() => server.stop());
  return server.url;
}

describe.runIf(hasPostgres()).each(['PostgreSQL', ...(hasRedis() ? ['Redis'] : [])])('with events on %s', (bus) => {
  test("a session's changes hold on a replica that stalled while they were made", { timeout: 120_000 }, async () => {
    const redis = bus === 'Redis' ? await started(startRedis) : undefined;
    const cluster = await testCluster(2, { store: await started(startPostgres), redis });
    const [a, b] = cluster.replicas as [Replica, Replica];
    const headers = signedIn();
    const session = await legacySession(b.url, { headers });
    const stream = messagesOf(await session.stream());
    /** The request is at `b` before `b` can have read of the change. */
    async function stalled<Reply>(change: () => Promise<unknown>, request: () => Promise<Reply>) {
      await request();
      b.pause();
      try {
        await change();
        const replying = request();
        await sleep(100);
        b.resume();
        return await replying;
      } finally {
        b.resume();
      }
    }

    const uri = 'bank://accounts/stalled';
    await stalled(
      () => session.request('resources/subscribe', { uri }, a.url),
      () => clerkAt(b.url).call('touch', { uri }),
    );
    expect((await stream.next()).value.params).toEqual({ uri });

    const logged = await stalled(
      () => session.request('logging/setLevel', { level: 'info' }, a.url),
      () => session.request('tools/call', { name: 'chatter' }),
    );
    expect(logged.messages[0].method).toBe('notifications/message');

    const ended = await stalled(
      () => fetch(`${a.url}/mcp`, { method: 'DELETE', headers: session.headers }),
      () => session.request('ping', {}),
    );
    expect(ended.status).toBe(404);
  });
});
