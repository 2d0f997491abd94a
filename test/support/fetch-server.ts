import { Readable } from 'node:stream';
import { loopbackServer } from './loopback.js';

/** A web-standard handler on a free loopback port, until the test ends. */
export function fetchServer(handle: (request: Request) => Promise<Response>) {
  return loopbackServer((req, res) => {
    const gone = new AbortController();
    res.on('close', () => res.writableEnded || gone.abort());
    const body = req.method === 'POST' ? Readable.toWeb(req) : undefined;
    const init: any = { method: req.method, headers: req.headers, body, duplex: 'half', signal: gone.signal };
    void handle(new Request(`http://${req.headers.host}${req.url}`, init)).then((response) => {
      res.writeHead(response.status, Object.fromEntries(response.headers)).flushHeaders();
      Readable.from(response.body ?? []).pipe(res);
    });
  });
}
