import { inspect, stripVTControlCharacters } from 'node:util';
import { reserveStdout } from '../mcp/stdio.js';
import { EXIT, Failure } from './failure.js';

/** What a command has to say, for scripts and for people. */
export interface Report {
  readonly json: object;
  readonly lines: readonly string[];
  /** The lines are a handler's result, which a pipe or a file must get unchanged. */
  readonly verbatim?: boolean;
  readonly exitCode?: number;
}

const CUT_SHORT =
  'The process ended before the command had finished. The app crashed, called `process.exit`, or awaits what never comes.';

let isLeaving = false;

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

/** Text from a server must not steer the terminal. */
export function printable(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(/[^\P{Cc}\n\t]/gu, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Pads each column but the last. */
export function table(rows: readonly (readonly string[])[], indent = '  '): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  return rows.map((row) => (indent + row.map((cell, column) => cell.padEnd(widths[column]!)).join('  ')).trimEnd());
}

export function say(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** Passes on what a child server logs, without its colours. */
export function relay(text: string): void {
  process.stderr.write(printable(stripVTControlCharacters(text)));
}

function reportOf(error: unknown): Report {
  const { code, message, problems } = error instanceof Failure ? error : new Failure('failed', inspect(error));
  say(message);
  return { json: { error: { code, message, problems } }, lines: [], exitCode: EXIT[code] };
}

function outputOf({ json, lines, verbatim }: Report, asJson: boolean): string {
  if (asJson) return `${printable(JSON.stringify(json, null, 2))}\n`;
  const text = lines.map((line) => `${line}\n`).join('');
  return verbatim && !process.stdout.isTTY ? text : printable(text);
}

/**
 * Runs a command, prints its report and ends the process, which the app's timers would keep alive.
 * A command that goes on serving gives no report. Whatever else is printed meanwhile goes to stderr.
 */
export async function run(command: () => Promise<Report | void>, asJson = false): Promise<void> {
  const write = reserveStdout();
  // A reader such as `head` may have gone.
  process.stdout.on('error', () => {});
  // Or else a module that calls `process.exit(0)` would pass every check.
  const cutShort = (): void => {
    if (isLeaving) return;
    const report = reportOf(new Failure('app', CUT_SHORT));
    write(outputOf(report, asJson));
    process.exitCode = report.exitCode;
  };
  process.once('exit', cutShort);
  const report = await command().catch(reportOf);
  process.off('exit', cutShort);
  if (report) write(outputOf(report, asJson), () => process.stderr.write('', () => process.exit(report.exitCode ?? 0)));
}

/** Ends the process on purpose, also while its command is still starting. */
export function leave(): never {
  isLeaving = true;
  process.exit();
}

/** For a command that goes on running. */
export function print(lines: readonly string[]): void {
  reserveStdout()(`${printable(lines.join('\n'))}\n`);
}
