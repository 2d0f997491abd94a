import { once } from 'node:events';
import { createInterface, type Interface } from 'node:readline';
import { NUMBER, sampleOf, type Exchange, type Load, type Sample } from './exchange.js';
import { INITIALIZE, INITIALIZED, type Era } from './mcp.js';
import type { Server } from './server.js';
import { percentile } from './statistics.js';

const ANSWER_TIMEOUT_MS = 60_000;

/** A client on a server's stdin and stdout. */
export class Pipe {
  readonly #lines: Interface;
  #lastNumber = NUMBER;

  constructor(private readonly server: Server) {
    this.#lines = createInterface(server.child.stdout!.setEncoding('latin1'));
  }

  async open(era: Era): Promise<void> {
    if (era === 2026) return;
    await this.#ask(INITIALIZE);
    this.#write(INITIALIZED);
  }

  async sample(exchange: Exchange): Promise<Sample> {
    return sampleOf(exchange, 0, Buffer.from(await this.#ask(exchange.body!), 'latin1'));
  }

  /** Keeps `window` requests under way. */
  async load(exchange: Exchange, window: number): Promise<Load> {
    const { length, numbers, fixed } = await this.sample(exchange);
    const request = exchange.body!.split(String(NUMBER));
    return async (seconds) => {
      const sentAt = new Map<string, number>();
      const latencies: number[] = [];
      const start = performance.now();
      const send = (): void => {
        const number = String(++this.#lastNumber);
        sentAt.set(number, performance.now());
        this.#write(request.join(number));
      };
      await new Promise<void>((resolve, reject) => {
        setTimeout(reject, seconds * 1000 + ANSWER_TIMEOUT_MS, new Error('Lost answers')).unref();
        this.#lines.on('line', (line) => {
          const now = performance.now();
          const number = line.slice(numbers[0], numbers[0]! + String(NUMBER).length);
          const isRight =
            line.length === length &&
            numbers.every((at) => line.startsWith(number, at)) &&
            fixed.every(({ at, text }) => line.startsWith(text, at));
          latencies.push(now - sentAt.get(number)!);
          if (!isRight || !sentAt.delete(number)) reject(new Error(`Wrong answer: ${line.slice(0, 500)}`));
          else if (now - start < seconds * 1000) send();
          else if (sentAt.size === 0) resolve();
        });
        for (let count = 0; count < window; count++) send();
      }).finally(() => this.#lines.removeAllListeners('line'));
      return {
        answers: latencies.length,
        seconds: (performance.now() - start) / 1000,
        p99Ms: percentile(latencies, 99),
      };
    };
  }

  /** What is written in one turn goes in one system call, so that this client keeps ahead of the server. */
  #write(line: string): void {
    const stdin = this.server.child.stdin!;
    stdin.cork();
    stdin.write(`${line}\n`);
    process.nextTick(() => stdin.uncork());
  }

  async #ask(line: string): Promise<string> {
    this.#write(line);
    const [answer] = (await once(this.#lines, 'line', { signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS) })) as [string];
    return answer;
  }
}
