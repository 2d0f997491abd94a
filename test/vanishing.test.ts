import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { Tool } from 'placard';
import { expect, test } from 'vitest';
import { HttpLink } from './policy/links.js';
import { HELLO } from './policy/mcp-cases.js';
import { serve } from './support/apps.js';

const AT_ONCE = 50;
/** More than the server remembers decoded session ids. */
const CLIENTS = 1100;
/** Room for compiled code and other noise. A session and its stream, if kept, take ten times as much. */
const MOST_BYTES_EACH = 1500;

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc') as () => void;

class Echo {
  @Tool()
  echo() {
    return 'Hello';
  }
}

test('2025 clients that vanish without DELETE leave nothing behind', async () => {
  // If a place were not given back, the streams would soon be refused.
  const { url } = await serve({
    services: [new Echo()],
    limits: { maxSubscriptions: 6 * AT_ONCE },
    rateLimit: { requestsPerMinute: 1e6 },
  });
  const statuses = new Set();
  async function comeAndGo() {
    const link = new HttpLink(url, {});
    await link.request({ jsonrpc: '2.0', id: 1, method: 'initialize', params: HELLO });
    await link.request({ jsonrpc: '2.0', id: 2, method: 'tools/call', params: { name: 'echo' } });
    statuses.add((await link.stream()).status);
    link.close();
  }
  function heap() {
    collect();
    return process.memoryUsage().heapUsed;
  }
  async function crowd() {
    for (let done = 0; done < CLIENTS; done += AT_ONCE) await Promise.all(Array.from({ length: AT_ONCE }, comeAndGo));
  }

  await crowd();
  await comeAndGo();
  const before = heap();
  await crowd();
  await expect.poll(() => (heap() - before) / CLIENTS, { interval: 200 }).toBeLessThan(MOST_BYTES_EACH);
  expect([...statuses]).toEqual([200]);
});
