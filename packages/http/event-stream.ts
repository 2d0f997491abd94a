import { Readable } from 'node:stream';
import type { HttpResponse } from './types.js';

const KEEP_ALIVE_MS = 15_000;
/** What a reader may fall behind by before it counts as too slow. */
export const MAX_BACKLOG_BYTES = 1024 * 1024;

/** A stream of server-sent events. */
export class EventStream extends Readable {
  readonly #keepAlive = setInterval(() => this.congested || this.push(':\n\n'), KEEP_ALIVE_MS).unref();
  #ended = false;

  get congested(): boolean {
    return this.readableLength > MAX_BACKLOG_BYTES;
  }

  /** `json` has no line break. */
  send(json: string, event = 'message'): void {
    if (!this.#ended) this.push(`event: ${event}\ndata: ${json}\n\n`);
  }

  /** A reader that is too slow is cut off, since it would hold its backlog for as long as it liked. */
  end({ dropBacklog = false } = {}): void {
    if (dropBacklog && this.congested) this.destroy();
    else if (!this.#ended) this.push(null);
    this.#finish();
  }

  toResponse(headers?: Record<string, string>): HttpResponse {
    const own = {
      'content-type': 'text/event-stream',
      'cache-control': 'no-cache, no-transform',
      'x-accel-buffering': 'no',
    };
    return { status: 200, headers: { ...own, ...headers }, body: this };
  }

  override _read(): void {}

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#finish();
    done(error);
  }

  #finish(): void {
    this.#ended = true;
    clearInterval(this.#keepAlive);
  }
}
