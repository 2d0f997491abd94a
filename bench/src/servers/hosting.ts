import type { AppOptions } from 'placard';

export const LOOPBACK = '127.0.0.1';

/** How the driver wants a server set up. */
export interface Setup {
  /** Default: `http`, on whatever serves the framework fastest. */
  host?: 'http' | 'express' | 'fetch' | 'stdio';
  /** Puts srvx's lighter class in place of the global `Response`, which no peer's docs advise. */
  fastResponse?: boolean;
  tools?: number;
  templates?: number;
  /** Callers need a JWT of this issuer. */
  issuer?: string;
  store?: 'memory' | 'sqlite';
  limits?: AppOptions['limits'];
}

export const setup = JSON.parse(process.argv[2]!) as Setup & { port: number };

/** On srvx, the fastest of the adapters that the peers' docs name. */
export async function serveFetch(
  fetch: (request: Request, connection: { remoteAddress?: string }) => Promise<Response>,
): Promise<void> {
  const { FastResponse, serve, toNodeHandler } = await import('srvx/node');
  const handle = (request: Request & { ip?: string }): Promise<Response> =>
    fetch(request, { remoteAddress: request.ip });
  if (setup.fastResponse) globalThis.Response = FastResponse as never;
  if (setup.host === 'express') return serveExpress(toNodeHandler(handle) as never);
  serve({ port: setup.port, hostname: LOOPBACK, silent: true, fetch: handle });
}

export async function serveExpress(...handlers: import('express').RequestHandler[]): Promise<void> {
  const { default: express } = await import('express');
  express().use(handlers).listen(setup.port, LOOPBACK);
}
