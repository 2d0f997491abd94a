import { fork, type ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { relative, resolve } from 'node:path';
import { parsePort } from '../port.js';
import { findProject, type ProjectFlags } from '../project.js';
import { print, say } from '../report.js';
import { banner } from './banner.js';
import type { ChildMessage, Launch, Serving } from './messages.js';
import { watchSources, type Sources } from './sources.js';

/** Lets a save of several files, or a checkout, count as one change. */
const SETTLE_MS = 100;
const KILL_AFTER_MS = 5000;

export interface DevFlags extends ProjectFlags {
  port?: string;
  consolePort?: string;
  console: boolean;
}

/** Keeps one child running the app, on the same ports and with the same token. */
class Supervisor {
  #child: ChildProcess | undefined;
  #turn = Promise.resolve();
  #hasServed = false;

  constructor(
    private launch: Launch,
    private readonly sources: Sources,
    private readonly loading: readonly string[],
  ) {}

  restart(): void {
    this.#turn = this.#turn.then(() => this.#stop()).then(() => this.#start());
  }

  exit(): void {
    this.#turn = this.#turn.then(() => this.#stop()).then(() => process.exit());
  }

  #start(): void {
    const env = { ...process.env, PLACARD_DEV_LAUNCH: JSON.stringify(this.launch) };
    const child = (this.#child = fork(new URL('child.js', import.meta.url), { env }));
    child.on('message', (message: ChildMessage | null) => {
      if (message?.imported) this.sources.add(message.imported);
      if (message?.serving) this.#serving(message.serving);
    });
    child.once('exit', (code) => {
      if (this.#child !== child) return;
      this.#child = undefined;
      if (code !== 0) say('The app has stopped. It starts again when a file changes.');
    });
  }

  #serving(serving: Serving): void {
    const { project, console: page } = this.launch;
    print(this.#hasServed ? [`${serving.name} is running again.`] : banner(serving, this.loading));
    this.#hasServed = true;
    this.launch = { project, port: String(serving.port), console: page && { ...page, port: serving.console!.port } };
  }

  async #stop(): Promise<void> {
    const child = this.#child;
    if (!child) return;
    this.#child = undefined;
    const deadline = setTimeout(() => child.kill('SIGKILL'), KILL_AFTER_MS);
    if (child.connected) child.disconnect();
    await once(child, 'exit');
    clearTimeout(deadline);
  }
}

export async function dev(module: string | undefined, flags: DevFlags): Promise<void> {
  const project = findProject(module, flags);
  const { port, consolePort = '0' } = flags;
  if (port !== undefined) parsePort(port, '--port');
  const page = { port: parsePort(consolePort, '--console-port'), token: randomBytes(24).toString('base64url') };

  let settling: NodeJS.Timeout | undefined;
  let supervisor: Supervisor | undefined;
  const sources = await watchSources(project, (file) => {
    clearTimeout(settling);
    settling = setTimeout(() => {
      say(`${relative(project.folder, file)} changed.`);
      supervisor?.restart();
    }, SETTLE_MS);
  });
  const named = (['tsconfig', 'env'] as const).flatMap((flag) =>
    flags[flag] ? [`--${flag}`, resolve(flags[flag])] : [],
  );
  const launch = { project, port, console: flags.console ? page : undefined };
  supervisor = new Supervisor(launch, sources, [project.module, ...named]);
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => supervisor.exit());
  supervisor.restart();
}
