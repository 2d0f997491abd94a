import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../errors.js';
import type { Json, JsonObject } from '../json.js';
import { NATIVE, type Adapter, type Side } from './adapter.js';
import { inlineRefs } from './inline-refs.js';
import { allNodes, isNever, isNode, listOf, mapNodes, someNode } from './nodes.js';
import { unicodePattern } from './patterns.js';
import { jsonTypeOf } from './shape.js';
import { NotJsonError, toJson } from './to-json.js';
import { SchemaError, type JsonSchema } from './types.js';

/** One side of a schema as JSON Schema, in one dialect and style whichever library made it. */
export function describe(adapter: Adapter, side: Side, role: Side): JsonSchema {
  if (adapter.authored) return adapter.describe(side, role);
  try {
    const once = (): JsonSchema => mapNodes(inlineRefs(adapter.describe(side, role)), normalise);
    const schema = once();
    return someNode(schema, (node) => 'default' in node) ? withStableDefaults(schema, once()) : schema;
  } catch (error) {
    if (error instanceof SchemaError) throw error;
    throw new SchemaError(
      'INVALID_SCHEMA',
      `the schema has no JSON Schema: ${messageOf(error)}`,
      'Use only types that JSON can carry.',
    );
  }
}

/** A model copies a published default. One that is made anew for each call (an id, the time) is left out. */
function withStableDefaults(schema: JsonSchema, again: JsonSchema): JsonSchema {
  const others = allNodes(again);
  let index = 0;
  return mapNodes(schema, (node) => {
    const { default: value, ...own } = node;
    const isDate = typeof value === 'string' && someNode(node, (part) => part[NATIVE] === 'date');
    return isDeepStrictEqual(value, others[index++]?.[0].default) && !isDate ? node : own;
  });
}

function normalise(given: JsonObject): JsonObject {
  // Inlining may repeat an id, and Ajv refuses both that and the draft 4 spelling.
  const { id: _legacyId, $id: _id, ...node } = given;
  for (const keyword of ['default', 'examples']) if (keyword in node) set(node, keyword, jsonOrNothing(node[keyword]));
  if (typeof node.pattern === 'string') set(node, 'pattern', unicodePattern(node.pattern));
  if (Array.isArray(node.required) && node.required.length === 0) delete node.required;
  if (isDeepStrictEqual(node.propertyNames, { type: 'string' })) delete node.propertyNames;
  if (Array.isArray(node.items)) {
    node.prefixItems = node.items;
    set(node, 'items', node.additionalItems);
    delete node.additionalItems;
  }
  if (Array.isArray(node.prefixItems) && node.prefixItems.length === 0) delete node.prefixItems;
  // OpenAI refuses an array without `items`, and Gemini a list of values without a `type`.
  if ([node.type].flat().includes('array')) node.items ??= {};
  const [type, ...otherTypes] = new Set(('const' in node ? [node.const] : listOf(node.enum)).map(jsonTypeOf));
  if (type !== undefined && otherTypes.length === 0) node.type ??= type;
  return withoutUndefined(node);
}

/** Libraries write `undefined` as a branch that nothing matches. */
function withoutUndefined(node: JsonObject): JsonObject {
  const { anyOf, ...own } = node;
  const branches = listOf(anyOf).filter((branch) => !isNever(branch));
  if (branches.length === listOf(anyOf).length || branches.length === 0) return node;
  return branches.length === 1 && isNode(branches[0]) ? { ...branches[0], ...own } : { ...own, anyOf: branches };
}

function set(node: JsonObject, keyword: string, value: Json | undefined): void {
  if (value === undefined) delete node[keyword];
  else node[keyword] = value;
}

function jsonOrNothing(value: unknown): Json | undefined {
  try {
    return value === undefined ? undefined : toJson(value);
  } catch (error) {
    if (error instanceof NotJsonError) return undefined;
    throw error;
  }
}
