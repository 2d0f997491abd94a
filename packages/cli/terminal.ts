import { createInterface } from 'node:readline/promises';
import { Failure } from './failure.js';
import { printable } from './report.js';

export function canPrompt(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

/** One line from the user, trimmed. */
export async function prompt(question: string, signal?: AbortSignal): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const left = new AbortController();
  terminal.on('close', () => left.abort());
  try {
    const stop = AbortSignal.any(signal ? [signal, left.signal] : [left.signal]);
    return (await terminal.question(printable(question), { signal: stop })).trim();
  } catch {
    throw new Failure('failed', '\nStopped without an answer.');
  } finally {
    terminal.close();
  }
}
