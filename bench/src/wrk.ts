import { execFile, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { request } from 'undici';
import { NUMBER, sampleOf, type Exchange, type Load, type Sample } from './exchange.js';
import { scratch } from './server.js';

const SCRIPT = fileURLToPath(new URL('../check.lua', import.meta.url));
const RESULT = /^RESULT (\d+) (\d+) (\d+) (\d+) (\d+) (.*)/ms;

/** No number is used twice, since a session or a store may still know it. */
let lastNumber = NUMBER;

export const hasWrk = (): boolean => !spawnSync('wrk', ['--version']).error;

export async function send(
  origin: string,
  { path, headers, body }: Omit<Exchange, 'verify'>,
): Promise<{ status: number; headers: Record<string, unknown>; bytes: Buffer }> {
  const response = await request(origin + path, { method: body ? 'POST' : 'GET', headers, body });
  return { status: response.statusCode, headers: response.headers, bytes: Buffer.from(await response.body.bytes()) };
}

function lua(value: unknown): string {
  if (typeof value === 'number') return String(value);
  if (typeof value === 'string')
    return `"${value.replace(/[^ -~]|["\\]/g, (byte) => `\\${String(byte.charCodeAt(0)).padStart(3, '0')}`)}"`;
  if (Array.isArray(value)) return `{${value.map(lua).join(',')}}`;
  return `{${Object.entries(value as object)
    .map(([key, field]) => `${key}=${lua(field)}`)
    .join(',')}}`;
}

function planOf(origin: string, { path, headers, body = '' }: Exchange, sample: Sample): object {
  const all = { host: new URL(origin).host, ...headers, ...(body && { 'content-length': body.length }) };
  const head = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
  return {
    ...sample,
    request: `${body ? 'POST' : 'GET'} ${path} HTTP/1.1\r\n${head.join('')}\r\n${body}`.split(String(NUMBER)),
    numbers: sample.numbers.map((at) => at + 1),
    fixed: sample.fixed.map(({ at, text }) => ({ at: at + 1, text })),
  };
}

/** Sends the exchanges in turn. */
export async function httpLoad(origin: string, exchanges: readonly Exchange[], connections: number): Promise<Load> {
  const plans: object[] = [];
  for (const exchange of exchanges) {
    const { status, bytes } = await send(origin, exchange);
    plans.push(planOf(origin, exchange, sampleOf(exchange, status, bytes)));
  }
  const plan = lua(plans);

  return async (seconds) => {
    const file = join(scratch, 'plan.lua');
    writeFileSync(file, `return ${lastNumber}, ${plan}`);
    const options = ['-t1', `-c${connections}`, `-d${Math.ceil(seconds)}s`, '--timeout', '30s', '-s', SCRIPT];
    const running = promisify(execFile)('wrk', [...options, origin, '--', file]);
    // wrk takes only whole seconds, but reports what it has when it is interrupted.
    running.child.stderr!.once('data', () => setTimeout(() => running.child.kill('SIGINT'), seconds * 1000));
    const { stdout } = await running;
    const [, right, wrong, lost, micros, p99Micros, firstWrong] = RESULT.exec(stdout) ?? [];
    if (wrong !== '0' || lost !== '0') throw new Error(`${wrong} wrong and ${lost} lost answers: ${firstWrong}`);
    lastNumber += Number(right) + 2 * connections;
    return { answers: Number(right), seconds: Number(micros) / 1e6, p99Ms: Number(p99Micros) / 1000 };
  };
}
