import type { ServerResponse } from 'node:http';
import type { App } from '../app/app.js';
import { listenOn } from '../app/http/listener.js';
import { NodeRequest, sendResponse } from '../http/node.js';
import { createSite } from './site.js';

export interface ConsoleOptions {
  /** Default: 0, any free port. */
  port?: number;
  /** Whoever has it can call the app as anybody, so make it random. */
  token: string;
  /** The base URL at which the app itself listens, for the cards and the page's header. */
  appUrl?: string;
}

export interface RunningConsole {
  /** With the token, ready to open. */
  url: string;
  port: number;
  close: () => Promise<void>;
}

/**
 * Serves the development console of an app, on a loopback port of its own.
 *
 * @example
 * const { url } = await startConsole(app, { token: randomUUID() });
 */
export async function startConsole(app: App, { port = 0, token, appUrl }: ConsoleOptions): Promise<RunningConsole> {
  if (typeof token !== 'string' || token === '') throw new TypeError('The console needs a `token`');
  const respond = createSite(app, token, appUrl);
  const unfinished = new Set<ServerResponse>();
  const listener = await listenOn(
    (req, res) => {
      unfinished.add(res.on('close', () => unfinished.delete(res)));
      void respond(new NodeRequest(req, res)).then((response) => sendResponse(res, response));
    },
    port,
    '127.0.0.1',
  );
  return {
    // A fragment reaches no server and no log.
    url: `${listener.origin}/#token=${encodeURIComponent(token)}`,
    port: listener.port,
    async close() {
      // An open page always holds a stream, which would delay each restart.
      for (const res of unfinished) res.destroy();
      await listener.close();
    },
  };
}
