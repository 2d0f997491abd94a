import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { AppOptions } from 'placard';
import { expect, onTestFinished } from 'vitest';
import { readConfig } from '../../templates/billing/src/config.js';
import { billingOptions } from '../../templates/billing/src/options.js';
import { serve } from '../support/apps.js';
import { ROOT, tsxArgs } from '../support/processes.js';

export const MAIN = 'templates/billing/src/main.ts';
export const KEY = 'a-key-that-only-these-tests-use';
export const SIGNED = { 'x-api-key': KEY };

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'placard-billing-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A ledger of its own, a known key and a free port. */
export function settings(more?: Record<string, string>) {
  return { BILLING_DB: join(tempFolder(), 'billing.sqlite'), BILLING_API_KEY: KEY, PORT: '0', ...more };
}

/** The billing server in this process. */
export function serveBilling(env?: Record<string, string>, overrides?: Partial<AppOptions>) {
  return serve({ ...billingOptions(readConfig(settings(env))), ...overrides });
}

/** Runs a command in the project's root until the test ends. Default: the billing server. */
export function run(env: Record<string, string>, [command, ...args]: string[] = [process.execPath, ...tsxArgs(MAIN)]) {
  // In a process group of its own, so that what npm starts ends with it.
  const child = spawn(command!, args, { cwd: ROOT, env: { ...process.env, ...env }, detached: true });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const)
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  let isOver = false;
  const exit = once(child, 'close').then(([code]) => ((isOver = true), code as number | null));
  const stop = (signal: NodeJS.Signals) => (isOver || process.kill(-child.pid!, signal), exit);
  onTestFinished(() => stop('SIGKILL').then(() => {}));

  /** Waits for the first group of `pattern` on a stream. */
  const printed = async (pattern: RegExp, stream: keyof typeof output = 'stdout') => {
    await expect.poll(() => isOver || pattern.test(output[stream]), { timeout: 50_000 }).toBe(true);
    return pattern.exec(output[stream])?.[1] ?? expect.fail(`It ended with: ${output.stderr}`);
  };
  return { child, output, exit, stop, printed, url: () => printed(/is at (\S+)\n/) };
}
