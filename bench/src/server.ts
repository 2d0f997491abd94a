import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import getPort from 'get-port';
import type { Usage } from './probe.js';
import type { Setup } from './servers/hosting.js';

const START_TIMEOUT_MS = 120_000;

/** A file of servers/, and how it is set up. */
export interface ServerSpec extends Setup {
  readonly file: string;
}

/** Holds the servers' stores and wrk's plans. */
export const scratch = mkdtempSync(join(tmpdir(), 'placard-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

/** A server in a process of its own. */
export class Server {
  /** Where each server writes a CPU profile as it ends. */
  static profileFolder: string | undefined;
  static readonly #running = new Map<string, Server>();
  readonly child: ChildProcess;
  readonly origin: string;

  constructor(
    readonly spec: ServerSpec,
    port = 0,
  ) {
    const cwd = mkdtempSync(join(scratch, 'server-'));
    const execArgv = ['--expose-gc', '--import', new URL('probe.js', import.meta.url).href];
    if (Server.profileFolder) execArgv.push('--cpu-prof', '--cpu-prof-dir', Server.profileFolder);
    // The peers get the mode in which Express and Nest are fastest. In it, Placard would have no default store.
    const NODE_ENV = spec.file.startsWith('placard') ? undefined : 'production';
    this.origin = `http://127.0.0.1:${port}`;
    this.child = fork(new URL(`servers/${spec.file}.js`, import.meta.url), [JSON.stringify({ ...spec, port })], {
      cwd,
      execArgv,
      env: { PATH: process.env.PATH, NODE_ENV, PLACARD_DATA_DIR: cwd },
      stdio: ['pipe', 'pipe', 'inherit', 'ipc'],
    });
  }

  static async start(spec: ServerSpec): Promise<Server> {
    if (spec.host === 'stdio') return new Server(spec);
    const port = await getPort({ host: '127.0.0.1' });
    const server = new Server(spec, port);
    server.child.stdout!.resume();
    for (const deadline = Date.now() + START_TIMEOUT_MS; !(await isListening(port)); await sleep(50)) {
      if (server.child.exitCode !== null || Date.now() > deadline) throw new Error(`${spec.file} did not start`);
    }
    return server;
  }

  /** Rows share a server, which keeps it warm. */
  static async shared(spec: ServerSpec): Promise<Server> {
    const key = JSON.stringify(spec);
    if (!Server.#running.get(key)?.child.connected) Server.#running.set(key, await Server.start(spec));
    return Server.#running.get(key)!;
  }

  static async stopShared(): Promise<void> {
    await Promise.all([...Server.#running.values()].map((server) => server.stop()));
  }

  /** With `collect`, after a full garbage collection. */
  async usage(when: 'now' | 'collect' = 'now'): Promise<Usage> {
    this.child.send(when);
    const [usage] = (await once(this.child, 'message', { signal: AbortSignal.timeout(START_TIMEOUT_MS) })) as [Usage];
    return usage;
  }

  async stop(): Promise<void> {
    if (!this.child.connected) return;
    this.child.disconnect();
    await once(this.child, 'exit');
  }
}

async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect').then(
    () => Boolean(socket.destroy()),
    () => false,
  );
}
