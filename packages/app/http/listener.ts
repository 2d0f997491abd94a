import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Link } from '../../mcp/transport.js';

/** Longer than the idle time-out of common load balancers, which would otherwise reuse a socket that is closing. */
const KEEP_ALIVE_MS = 75_000;
const LAST_RESPONSES_MS = 2000;
const IDLE_CHECK_MS = 20;

export async function listenOn(
  handler: RequestListener,
  port: number,
  host: string,
): Promise<Link & { origin: string; port: number }> {
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, handler).listen(port, host);
  await once(server, 'listening');
  const bound = server.address() as AddressInfo;
  const isWildcard = bound.address === '0.0.0.0' || bound.address === '::';
  const address = isWildcard ? '127.0.0.1' : bound.family === 'IPv6' ? `[${bound.address}]` : bound.address;
  return {
    origin: `http://${address}:${bound.port}`,
    port: bound.port,
    async close() {
      const sweep = setInterval(() => server.closeIdleConnections(), IDLE_CHECK_MS);
      const deadline = setTimeout(() => server.closeAllConnections(), LAST_RESPONSES_MS);
      await new Promise((closed) => server.close(closed));
      clearInterval(sweep);
      clearTimeout(deadline);
    },
  };
}
