import { once } from 'node:events';
import spawn from 'cross-spawn';
import { Failure } from '../failure.js';

const STDERR = 2;
const SIGNALS = ['SIGINT', 'SIGTERM'];

/** Runs npm, which shows only its errors. A signal that stops us stops it. */
export async function npm(args: string[], cwd: string): Promise<void> {
  const child = spawn('npm', [...args, '--loglevel=error'], { cwd, stdio: ['ignore', 'ignore', STDERR] });
  const stop = (signal: NodeJS.Signals): boolean => child.kill(signal);
  for (const signal of SIGNALS) process.once(signal, stop);
  const [code, stoppedBy] = await once(child, 'exit').catch((error: Error) => [error.message]);
  for (const signal of SIGNALS) process.off(signal, stop);
  if (code !== 0) throw new Failure('unavailable', `\`npm ${args[0]}\` failed in ${cwd} (${code ?? stoppedBy}).`);
}
