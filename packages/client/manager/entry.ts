import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, resolve, sep } from 'node:path';
import { isDeepStrictEqual, parseEnv } from 'node:util';
import { z } from 'zod';
import { isRecord } from '../../core/json.js';
import type { ChildTarget, HttpTarget, ToolsetSettings } from '../mcp/options.js';

/** One server, as in an `mcpServers` file. Keys that are not named here are kept and mean nothing to us. */
export interface ServerEntry {
  command?: string;
  args?: readonly string[];
  env?: Record<string, string>;
  envFile?: string;
  cwd?: string;
  url?: string;
  headers?: Record<string, string>;
  /** Only `sse` makes a difference. */
  type?: string;
  disabled?: boolean;
  tools?: readonly string[];
  disabledTools?: readonly string[];
  timeoutMs?: number;
  [other: string]: unknown;
}

/** What `${…}` in an entry stands for. */
export interface Surroundings {
  readonly workspaceFolder: string;
  readonly env: NodeJS.ProcessEnv;
  readonly inputs: Readonly<Record<string, string>>;
}

// People write ports and flags without quotes.
const Text = z.union([z.string(), z.number(), z.boolean()], 'expected text').transform(String);
const Texts = z.record(z.string(), Text.nullable());
const Entry = z.object({
  command: z.string().nullish(),
  args: z.array(Text).nullish(),
  env: Texts.nullish(),
  envFile: z.string().nullish(),
  cwd: z.string().nullish(),
  url: z.string().nullish(),
  serverUrl: z.string().nullish(),
  httpUrl: z.string().nullish(),
  headers: Texts.nullish(),
  type: z.string().nullish(),
  transportType: z.string().nullish(),
  disabled: z.boolean().nullish(),
  enabled: z.boolean().nullish(),
  tools: z.array(z.string()).nullish(),
  disabledTools: z.array(z.string()).nullish(),
  timeoutMs: z.number().positive().nullish(),
});
const KEYS = new Map(Object.keys(Entry.shape).map((key) => [key.toLowerCase(), key]));

export function isDisabled(entry: unknown): boolean {
  return isRecord(entry) && (entry.disabled === true || entry.enabled === false);
}

/** Whether two entries differ only in keys that mean nothing to us, such as `autoApprove`. */
export function isSameServer(a: unknown, b: unknown): boolean {
  const meaningful = (entry: unknown): unknown =>
    isRecord(entry) ? Object.fromEntries(Object.entries(entry).filter(([key]) => keyMeantBy(key))) : entry;
  return isDeepStrictEqual(meaningful(a), meaningful(b));
}

function keyMeantBy(key: string): string | undefined {
  return KEYS.get(key.trim().toLowerCase().replace(/[-_]/g, ''));
}

/** Checks an entry and fills in its variables. */
export function optionsOf(written: unknown, around: Surroundings): (ChildTarget | HttpTarget) & ToolsetSettings {
  const entry = checked(written);
  const fill = (text: string): string => expand(text, around);
  const path = (text: string): string => resolve(around.workspaceFolder, fill(text).replace(/^~(?=$|[\\/])/, homedir));
  const fillAll = (texts?: z.infer<typeof Texts> | null): Record<string, string> =>
    Object.fromEntries(
      Object.entries(texts ?? {}).flatMap(([key, text]) => (text === null ? [] : [[key, fill(text)]])),
    );

  const { command, tools, disabledTools } = entry;
  const url = entry.url || entry.serverUrl || entry.httpUrl;
  const settings: ToolsetSettings = {
    ...(entry.timeoutMs && { timeoutMs: entry.timeoutMs }),
    ...((tools || disabledTools) && {
      tools: ({ name }) => (!tools || tools.includes('*') || tools.includes(name)) && !disabledTools?.includes(name),
    }),
  };
  if (url && command) throw new Error('it has both "command" and "url"');
  if (url) {
    const sse = (entry.type ?? entry.transportType)?.toLowerCase() === 'sse';
    return { url: fill(url).trim(), headers: fillAll(entry.headers), sse, ...settings };
  }
  if (!command) throw new Error('it needs "command" or "url"');
  const fromFile = entry.envFile ? parseEnv(new TextDecoder().decode(readFileSync(path(entry.envFile)))) : {};
  const env = { ...(fromFile as Record<string, string>), ...fillAll(entry.env) };
  // A shell or a proxy in `args` fills in `${NAME}` itself, from the entry's `env`.
  const isForChild = (name: string): boolean => Object.hasOwn(env, name) || around.env[name] === undefined;
  const args = (entry.args ?? []).map((arg) => expand(arg, around, isForChild));
  return { command: fill(command).trim(), args, env, cwd: path(entry.cwd || '.'), ...settings };
}

function checked(written: unknown): z.infer<typeof Entry> {
  for (const key of isRecord(written) ? Object.keys(written) : []) {
    const meant = keyMeantBy(key);
    if (meant && meant !== key) throw new Error(`"${key}" must be written "${meant}"`);
  }
  const { data, error } = Entry.safeParse(written);
  if (data) return data;
  throw new Error(error.issues.map(({ path, message }) => `"${path.join('.') || 'the entry'}": ${message}`).join('; '));
}

function expand(text: string, around: Surroundings, isForChild?: (name: string) => boolean): string {
  const { workspaceFolder, env, inputs } = around;
  const builtIn = new Map([
    ['workspaceFolder', workspaceFolder],
    ['workspaceFolderBasename', basename(workspaceFolder)],
    ['userHome', homedir()],
    ['pathSeparator', sep],
    ['/', sep],
  ]);
  return text.replace(
    /\$\{(?:(env|input):(?!-))?([\w./-]+)(?::-([^{}]*))?\}/g,
    (whole, source, name: string, fallback) => {
      if (!source && builtIn.has(name)) return builtIn.get(name);
      if (!source && isForChild?.(name) && (fallback === undefined || env[name] !== undefined)) return whole;
      const values = source === 'input' ? inputs : env;
      const value = Object.hasOwn(values, name) ? values[name] : undefined;
      if (value || (value === '' && fallback === undefined)) return value;
      if (fallback !== undefined) return fallback;
      throw new Error(source === 'input' ? `${whole} needs a value in \`inputs\`` : `the variable ${name} is not set`);
    },
  );
}
