// Every answer is checked in two steps. One sample of each exchange is parsed and verified. Under load, each answer must
// then equal that sample byte for byte, but for its own request's number and for generated ids and times.
import assert from 'node:assert/strict';

/** Stands for the request's number, in its id and arguments. All numbers have as many digits. */
export const NUMBER = 100_000_000;
const VARYING = /100000000|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{32,}|\d{4}-\d\d-\d\dT[\d:.]{12}Z/g;

// oxlint-disable-next-line typescript/no-explicit-any -- an answer is whatever a server sent
export type Answer = any;

export interface Exchange {
  readonly path: string;
  readonly headers: Record<string, string>;
  /** Without one, the request is a GET. */
  readonly body?: string;
  /** Throws unless the answer is right. */
  verify(answer: Answer): void;
}

/** What stays the same in each answer to an exchange. Places count bytes, from 0. */
export interface Sample {
  readonly status: number;
  readonly length: number;
  readonly numbers: readonly number[];
  readonly fixed: readonly { readonly at: number; readonly text: string }[];
}

/** The last message of a JSON or an SSE body. */
export function parseAnswer(body: string): Answer {
  return JSON.parse(body.startsWith('{') ? body : ([...body.matchAll(/^data: (.+)$/gm)].at(-1)?.[1] ?? body));
}

export function sampleOf(exchange: Exchange, status: number, bytes: Buffer): Sample {
  try {
    const answer = parseAnswer(bytes.toString());
    if (exchange.body) assert.equal(answer.id, NUMBER);
    exchange.verify(answer);
  } catch (cause) {
    throw new Error(`Wrong answer: ${status} ${bytes.toString('utf8', 0, 500)}`, { cause });
  }
  const body = bytes.toString('latin1');
  const numbers: number[] = [];
  const fixed: Sample['fixed'][number][] = [];
  let at = 0;
  for (const { 0: text, index } of body.matchAll(VARYING)) {
    fixed.push({ at, text: body.slice(at, index) });
    if (text === String(NUMBER)) numbers.push(index);
    at = index + text.length;
  }
  fixed.push({ at, text: body.slice(at) });
  return { status, length: body.length, numbers, fixed };
}

/** One spell of load, in which every answer was right. */
export interface Burst {
  readonly answers: number;
  readonly seconds: number;
  readonly p99Ms: number;
}

export type Load = (seconds: number) => Promise<Burst>;
