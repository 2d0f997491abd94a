import { getNodeValue, type Node } from 'jsonc-parser';
import { readText } from '../client/manager/config-file.js';
import { membersOf, parseJsonc } from '../client/manager/jsonc.js';
import { failAs, usageError } from './failure.js';

function refuseRepeatedKeys(text: string, node: Node): void {
  if (node.type === 'object') membersOf(text, node);
  for (const child of node.children ?? []) refuseRepeatedKeys(text, child);
}

/** JSON as people write it: a byte order mark, comments and trailing commas are fine. `source` is for messages. */
export function parseJson(written: string, source: string): unknown {
  const text = written.replace(/^\uFEFF/, '');
  try {
    const root = parseJsonc(text);
    if (!root) throw new Error('it is empty');
    refuseRepeatedKeys(text, root);
    return structuredClone(getNodeValue(root));
  } catch (error) {
    const isMerge = /^<{7} /m.test(text);
    throw usageError(`${source}: ${isMerge ? 'it has an unresolved merge conflict' : (error as Error).message}`);
  }
}

export async function readJsonFile(path: string): Promise<unknown> {
  return parseJson(await readText(path).catch(failAs('usage')), path);
}
