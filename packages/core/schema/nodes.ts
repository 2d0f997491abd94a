import { isRecord, type Json, type JsonObject } from '../json.js';
import type { JsonSchema } from './types.js';

const HOLDS_BY_NAME = new Set(['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions']);
const HOLDS_DIRECTLY = new Set([
  'allOf',
  'anyOf',
  'oneOf',
  'not',
  'if',
  'then',
  'else',
  'items',
  'prefixItems',
  'additionalItems',
  'unevaluatedItems',
  'contains',
  'additionalProperties',
  'unevaluatedProperties',
  'propertyNames',
]);

export function isNode(value: unknown): value is JsonObject {
  return isRecord(value);
}

/** Whether no value meets a node. */
export function isNever(node: Json | undefined): boolean {
  return node === false || (isNode(node) && isNode(node.not) && Object.keys(node.not).length === 0);
}

/** The members of a keyword that holds a list, such as `anyOf` or `required`. */
export function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

/** The members of a keyword that holds schemas by name, such as `properties`. */
export function entriesOf(value: Json | undefined): [string, Json][] {
  return isNode(value) ? Object.entries(value) : [];
}

/** A copy of a node with each schema directly inside it replaced. `field` is the node's place in the data. */
export function mapChildren(
  node: JsonObject,
  change: (child: JsonObject, field: string) => Json,
  field = '',
): JsonObject {
  const copy = { ...node };
  const visit = (child: Json, place: string): Json => (isNode(child) ? change(child, place) : child);
  for (const keyword of Object.keys(node)) {
    const held = node[keyword] as Json;
    if (HOLDS_BY_NAME.has(keyword)) {
      copy[keyword] = Object.fromEntries(
        entriesOf(held).map(([name, child]) => [name, visit(child, field === '' ? name : `${field}.${name}`)]),
      );
    } else if (HOLDS_DIRECTLY.has(keyword)) {
      const place = field + (/items/i.test(keyword) ? '[]' : keyword.endsWith('Properties') ? '.*' : '');
      copy[keyword] = Array.isArray(held) ? held.map((child) => visit(child, place)) : visit(held, place);
    }
  }
  return copy;
}

/** A copy of a schema with `change` applied to every node, innermost first. */
export function mapNodes(
  node: JsonObject,
  change: (node: JsonObject, field: string) => JsonObject,
  field = '',
): JsonObject {
  return change(
    mapChildren(node, (child, place) => mapNodes(child, change, place), field),
    field,
  );
}

/** Every node of a schema, with its place in the data. */
export function allNodes(schema: JsonSchema): [node: JsonObject, field: string][] {
  const nodes: [JsonObject, string][] = [];
  mapNodes(schema, (node, field) => {
    nodes.push([node, field]);
    return node;
  });
  return nodes;
}

export function someNode(schema: JsonSchema, test: (node: JsonObject) => boolean): boolean {
  return allNodes(schema).some(([node]) => test(node));
}

/** What a `$ref` points at within its own document. */
export function resolveRef(root: JsonSchema, ref: string): Json | undefined {
  if (ref !== '#' && !ref.startsWith('#/')) return findAnchor(root, ref);
  let target: Json | undefined = root;
  for (const segment of ref.split('/').slice(1)) {
    const key = unescapeSegment(segment);
    if (typeof target !== 'object' || target === null || !Object.hasOwn(target, key)) return undefined;
    target = (target as JsonObject)[key];
  }
  return target;
}

function unescapeSegment(segment: string): string {
  // Libraries write ids into pointers without percent-encoding them, so a lone % stays as it is.
  const decoded = segment.replace(/(?:%[0-9a-f]{2})+/gi, (run) =>
    Buffer.from(run.replaceAll('%', ''), 'hex').toString(),
  );
  return decoded.replaceAll('~1', '/').replaceAll('~0', '~');
}

function findAnchor(node: JsonObject, ref: string): JsonObject | undefined {
  if (node.$id === ref || (ref.startsWith('#') && node.$anchor === ref.slice(1))) return node;
  let found: JsonObject | undefined;
  mapChildren(node, (child) => {
    found ??= findAnchor(child, ref);
    return child;
  });
  return found;
}
