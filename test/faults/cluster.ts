// Real processes behind a balancer that knows nothing: no stickiness, no health checks and no retries.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream';
import { build } from 'esbuild';
import type { AppOptions, CloseOptions } from 'placard';
import { onTestFinished } from 'vitest';
import { ROOT } from '../support/processes.js';
import type { Effect } from './bank.js';

export type Replica = Awaited<ReturnType<typeof startProcess>>;
export type ReplicaOptions = Partial<AppOptions> & { close?: CloseOptions };

/** Runs a server that prints its URL first, and logs JSON lines on stderr. */
export async function startProcess(command: string[], own: (end: () => Promise<unknown>) => void) {
  const child = spawn(command[0]!, command.slice(1), { cwd: ROOT, stdio: ['ignore', 'pipe', 'pipe'] });
  const closed = once(child, 'close');
  const end = async (signal: NodeJS.Signals = 'SIGKILL'): Promise<number | null> => {
    child.kill(signal);
    return (await closed)[0];
  };
  own(end);
  const lines: string[] = [];
  createInterface(child.stderr).on('line', (line) => lines.push(line));
  const [url]: string[] = await Promise.race([
    once(createInterface(child.stdout), 'line'),
    closed.then(() => Promise.reject(new Error(`It did not start:\n${lines.join('\n')}`))),
  ]);
  return {
    url: url!,
    pid: child.pid!,
    log: () => lines.join('\n'),
    isRunning: () => child.exitCode === null && child.signalCode === null,
    end,
    pause: () => child.kill('SIGSTOP'),
    resume: () => child.kill('SIGCONT'),
  };
}

export async function startProxy(targets: readonly { url: string }[]) {
  let turn = 0;
  const server = createServer((req, res) => {
    const { method, headers } = req;
    const upstream = request(targets[turn++ % targets.length]!.url + req.url, { method, headers }, (answer) => {
      res.writeHead(answer.statusCode!, answer.headers).flushHeaders();
      pipeline(answer, res, () => {});
    });
    upstream.on('error', () => (res.headersSent ? res.destroy() : res.writeHead(502).end()));
    res.on('close', () => res.writableFinished || upstream.destroy());
    req.pipe(upstream);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

const LIBSQL = createRequire(import.meta.url).resolve('libsql');
let bundling: Promise<string> | undefined;

/** A replica as one script, which starts several times faster than its sources do. */
async function bundleReplica(): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [join(ROOT, 'test/faults/replica.ts')],
    bundle: true,
    write: false,
    platform: 'node',
    format: 'esm',
    target: 'es2022',
    // It finds its native code beside itself.
    alias: { libsql: LIBSQL },
    external: [LIBSQL],
    banner: { js: `const require = (await import('node:module')).createRequire(${JSON.stringify(import.meta.url)});` },
  });
  return outputFiles[0]!.text;
}

/** Replicas of the bank, on one SQLite file unless `store` says otherwise. The caller stops it. */
export async function openCluster(size: number, options: ReplicaOptions = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'placard-cluster-'));
  const file = join(folder, 'store.db');
  const script = join(folder, 'replica.mjs');
  writeFileSync(script, await (bundling ??= bundleReplica()));
  writeFileSync(join(folder, 'effects'), '');
  const ends: (() => Promise<unknown>)[] = [];
  const replicas: Replica[] = [];
  const proxy = await startProxy(replicas);
  const cluster = {
    url: proxy.url,
    file,
    replicas,
    /** Starts a replica in the place of the one at `index`. `through` is a command that runs its arguments. */
    async start(index: number, own: ReplicaOptions = {}, through: string[] = []) {
      const args = [script, folder, JSON.stringify({ store: file, ...options, ...own })];
      return (replicas[index] = await startProcess([...through, process.execPath, ...args], (end) => ends.push(end)));
    },
    effects(name?: string): Effect[] {
      const lines = readFileSync(join(folder, 'effects'), 'utf8').split('\n').slice(0, -1);
      return lines.map((line) => JSON.parse(line)).filter((effect) => !name || effect.name === name);
    },
    /** Who did what for one order. */
    deeds: (name: string) => cluster.effects(name).map(({ what, pid }) => [what, pid]),
    /** Whether an order has come to its gate or its wait, and so has stored the steps before it. */
    isWaiting: (name: string) => existsSync(join(folder, `waiting-${name}`)),
    openGate: (name: string) => writeFileSync(join(folder, `gate-${name}`), ''),
    async stop() {
      proxy.close();
      await Promise.all(ends.map((end) => end()));
      rmSync(folder, { recursive: true, force: true });
    },
  };
  try {
    await Promise.all(Array.from({ length: size }, (_, index) => cluster.start(index)));
  } catch (error) {
    await cluster.stop();
    throw error;
  }
  return cluster;
}

export type Cluster = Awaited<ReturnType<typeof openCluster>>;

/** The same, until the test ends. */
export async function testCluster(...args: Parameters<typeof openCluster>): Promise<Cluster> {
  const cluster = await openCluster(...args);
  onTestFinished(() => cluster.stop());
  return cluster;
}
