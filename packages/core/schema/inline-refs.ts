import type { Json, JsonObject } from '../json.js';
import { isNode, mapChildren, resolveRef } from './nodes.js';
import type { JsonSchema } from './types.js';

const DEFS = '#/$defs/';

/** A schema with every reference inlined, but for those that recursion needs. Only those are under `$defs`. */
export function inlineRefs(schema: JsonSchema): JsonSchema {
  const defs = new Map<string, JsonObject>();
  const names = new Map<Json, string>();
  const open = new Set<Json>();

  function inline(node: JsonObject): JsonObject {
    const { $ref, $defs: _defs, definitions: _definitions, $schema: _dialect, ...own } = node;
    const target = typeof $ref === 'string' ? resolveRef(schema, $ref) : undefined;
    const siblings = mapChildren(own, inline);
    if (!isNode(target)) return $ref === undefined ? siblings : { $ref, ...siblings };
    if (open.has(target) && !names.has(target)) names.set(target, freeName($ref as string, [...names.values()]));
    if (!names.has(target)) {
      open.add(target);
      const body = inline(target);
      open.delete(target);
      if (!names.has(target)) return { ...body, ...siblings };
      defs.set(names.get(target)!, body);
    }
    return { $ref: DEFS + names.get(target)!, ...siblings };
  }

  // A root that is only a reference has no `type`, which clients need.
  function unfold({ $ref, ...own }: JsonObject, turns: number): JsonObject {
    const target = typeof $ref === 'string' ? defs.get($ref.slice(DEFS.length)) : undefined;
    return target && turns > 0 ? { ...unfold(target, turns - 1), ...own } : own;
  }

  const root = unfold(inline({ $ref: '#' }), defs.size);
  return defs.size === 0 ? root : { ...root, $defs: Object.fromEntries(defs) };
}

function freeName(ref: string, taken: readonly string[]): string {
  const base = ref === '#' ? 'root' : ref.slice(ref.lastIndexOf('/') + 1).replace(/[^\w.-]/g, '_');
  let name = base;
  for (let count = 2; taken.includes(name); count++) name = `${base}${count}`;
  return name;
}
