import type { IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream';
import type { TLSSocket } from 'node:tls';
import getRawBody from 'raw-body';
import { checkDepth, cutShort, parseJson, readBody, refuseEncoded, SMALL_BODY_BYTES, tooLarge } from './body.js';
import type { BodyLimits, HttpRequest, HttpResponse } from './types.js';

/** Node copies a text body to join it to the headers, and measures it again. Past this length, bytes cost less. */
const LONGEST_TEXT = 8 * 1024;

/** What Express adds to a request. */
type HostedMessage = IncomingMessage & { baseUrl?: string; body?: unknown };

export class NodeRequest implements HttpRequest {
  readonly method: string;
  readonly path: string;
  readonly query: string;
  readonly mountPath: string;

  constructor(
    private readonly req: HostedMessage,
    private readonly res: ServerResponse,
  ) {
    const url = req.url ?? '/';
    const mark = url.indexOf('?');
    this.method = req.method ?? 'GET';
    this.path = mark < 0 ? url : url.slice(0, mark);
    this.query = mark < 0 ? '' : url.slice(mark + 1);
    this.mountPath = req.baseUrl ?? '';
  }

  get secure(): boolean {
    return (this.req.socket as Partial<TLSSocket>).encrypted === true;
  }

  get peer(): string | undefined {
    return this.req.socket.remoteAddress;
  }

  get port(): number | undefined {
    return this.req.socket.localPort;
  }

  header(name: string): string | undefined {
    const { headers } = this.req;
    const value = headers[name] ?? (name === 'host' ? headers[':authority'] : undefined);
    return Array.isArray(value) ? value.join(', ') : value;
  }

  async json(limits: BodyLimits): Promise<unknown> {
    const { req } = this;
    const length = req.headers['content-length'];
    if (Number(length) > limits.maxBodyBytes) throw tooLarge(limits);
    if (req.readableEnded) {
      // The host's own body parser has been here.
      const { body } = req;
      return typeof body === 'string' || body instanceof Uint8Array
        ? parseJson(body, limits)
        : checkDepth(body, limits);
    }
    refuseEncoded(req.headers['content-encoding']);
    if (Number(length) <= SMALL_BODY_BYTES) {
      return parseJson(await getRawBody(req, { length }).catch(() => Promise.reject(cutShort())), limits);
    }
    try {
      return parseJson(await readBody(req.iterator({ destroyOnReturn: false }), limits), limits);
    } finally {
      // What is left of a refused body is dropped as it comes, so that its sender gets to read the refusal.
      req.resume();
    }
  }

  onDisconnect(listener: () => void): void {
    const { res } = this;
    if (res.destroyed) return listener();
    res.on('close', () => res.writableEnded || listener());
  }
}

export function sendResponse(res: ServerResponse, { status, headers, body }: HttpResponse): void {
  // Or Node would read the rest of an oversized body to keep the connection.
  if (status === 413) headers.connection = 'close';
  if (typeof body === 'object') {
    res.writeHead(status, headers).flushHeaders();
    pipeline(body, res, () => {});
    return;
  }
  const content = body !== undefined && body.length > LONGEST_TEXT ? Buffer.from(body) : body;
  if (content !== undefined) headers['content-length'] = String(Buffer.byteLength(content));
  res.writeHead(status, headers).end(content);
}
