import { readFile, stat } from 'node:fs/promises';
import { findNodeAtLocation, getNodeValue } from 'jsonc-parser';
import type { Node } from 'jsonc-parser';
import writeFileAtomic from 'write-file-atomic';
import { messageOf } from '../../core/errors.js';
import { isRecord } from '../../core/json.js';
import { membersOf, parseJsonc, setMember } from './jsonc.js';

const MAX_BYTES = 16 * 1024 * 1024;
const BOM = '\uFEFF';
/** Claude Desktop and Cursor; VS Code's mcp.json; VS Code's settings.json. */
const LIST_PATHS = [['mcpServers'], ['servers'], ['mcp', 'servers']];

/** A change to a whole server, or with `key` to one of its settings. An undefined value removes it. */
export interface Edit {
  readonly name: string;
  readonly key?: string;
  readonly value: unknown;
}

/** The text of a file, with its byte order mark if it has one. A file that is missing is empty if `mayBeNew`. */
export async function readText(path: string, mayBeNew = false): Promise<string> {
  const size = await stat(path).then(
    (stats) => stats.size,
    (error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT') throw error;
      if (!mayBeNew) throw new Error(`${path}: no such file`);
    },
  );
  if (size === undefined) return '';
  if (size > MAX_BYTES) throw new Error(`${path}: larger than 16 MB`);
  const bytes = await readFile(path);
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new Error(`${path}: not UTF-8 text. Save it as UTF-8`);
  }
}

/** The servers of a config file by name, as they are written. */
export async function readServers(path: string, mayBeNew: boolean): Promise<Map<string, unknown>> {
  const text = withoutBom(await readText(path, mayBeNew));
  return inFile(path, () => serversIn(text));
}

/** Makes the edits to the file as it is now, so that what others changed meanwhile stays. */
export async function writeEdits(path: string, edits: readonly Edit[]): Promise<void> {
  const before = await readText(path, true);
  const after = inFile(path, () => edits.reduce(applyEdit, withoutBom(before)));
  // It may hold secrets. A file that exists keeps its mode.
  await writeFileAtomic(path, (before.startsWith(BOM) ? BOM : '') + after, before === '' ? { mode: 0o600 } : {});
}

/** The servers as they will be once the edits are saved. */
export function withEdits(saved: ReadonlyMap<string, unknown>, edits: readonly Edit[]): Map<string, unknown> {
  const servers = new Map(saved);
  for (const { name, key, value } of edits) {
    const entry = servers.get(name);
    if (key === undefined) {
      if (value === undefined) servers.delete(name);
      else servers.set(name, value);
    } else if (isRecord(entry)) {
      const { [key]: _old, ...rest } = entry;
      servers.set(name, value === undefined ? rest : { ...entry, [key]: value });
    }
  }
  return servers;
}

export function serversIn(text: string): Map<string, unknown> {
  const servers = new Map<string, unknown>();
  for (const { members } of listsIn(text)) {
    for (const [name, node] of members) {
      if (servers.has(name)) throw new Error(`the server "${name}" is in two lists`);
      if (node.type === 'object') membersOf(text, node);
      servers.set(name, structuredClone(getNodeValue(node)));
    }
  }
  return servers;
}

export function applyEdit(text: string, { name, key, value }: Edit): string {
  const lists = listsIn(text);
  const home = lists.find(({ members }) => members.has(name));
  // Someone else has removed the server, and one setting alone would bring back a broken one.
  if (key !== undefined && home?.members.get(name)?.type !== 'object') return text;
  const list = (home ?? lists[0])?.path ?? ['mcpServers'];
  return setMember(text.trim() === '' ? '{}\n' : text, [...list, name, ...(key === undefined ? [] : [key])], value);
}

function listsIn(text: string): { path: string[]; members: Map<string, Node> }[] {
  const root = parseJsonc(text);
  if (!root) return [];
  if (root.type !== 'object') throw new Error('expected an object with "mcpServers" or "servers"');
  for (const [key, value] of membersOf(text, root)) {
    if (/^(mcp[-_. ]?)?servers?$/i.test(key.trim()) && key !== 'mcpServers' && key !== 'servers') {
      throw new Error(`"${key}" must be written "mcpServers"`);
    }
    if (
      value.type === 'object' &&
      ['command', 'url'].some((field) => findNodeAtLocation(value, [field])?.type === 'string')
    ) {
      const hasList = LIST_PATHS.some((path) => findNodeAtLocation(root, path));
      if (!hasList) throw new Error(`the server "${key}" must be inside "mcpServers"`);
    }
  }
  return LIST_PATHS.flatMap((path) => {
    const list = findNodeAtLocation(root, path);
    if (list && list.type !== 'object') throw new Error(`"${path.join('.')}" must be an object of servers by name`);
    return list ? [{ path, members: membersOf(text, list) }] : [];
  });
}

function withoutBom(text: string): string {
  return text.startsWith(BOM) ? text.slice(1) : text;
}

function inFile<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new Error(`${path}: ${messageOf(error)}`, { cause: error });
  }
}
