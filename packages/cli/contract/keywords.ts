// Which keywords the comparison understands. Any other is harmless only while it stays as it is.
import { stringify } from 'safe-stable-stringify';
import type { Json, JsonObject } from '../../core/json.js';
import { isNode, listOf, mapNodes, resolveRef } from '../../core/schema/nodes.js';
import type { Form } from '../../core/schema/shape.js';
import { areDisjoint } from './forms.js';
import { BOUND_KEYWORDS } from './rules.js';

const WORDING = ['title', 'description', 'examples', '$comment', 'deprecated', 'readOnly', 'writeOnly'];
const STRUCTURE = ['$schema', '$id', '$anchor', '$defs', 'definitions'];
const WITHOUT_EFFECT = new Set([...WORDING, ...STRUCTURE]);
const OF_ANY_VALUE = ['type', 'nullable', 'enum', 'const', 'default', 'anyOf', 'allOf'];
const OF_SCALARS = ['multipleOf', 'pattern', 'format'];
const OF_MEMBERS = ['properties', 'required', 'additionalProperties', 'propertyNames', 'prefixItems', 'uniqueItems'];
const JUDGED = new Set([...OF_ANY_VALUE, ...OF_SCALARS, ...OF_MEMBERS]);
/** Their meaning depends on the keywords beside them. */
const CONTEXTUAL = ['patternProperties', 'unevaluatedProperties', 'unevaluatedItems', 'additionalItems', 'items'];

const TYPES: readonly Json[] = ['string', 'number', 'integer', 'boolean', 'null', 'array', 'object'];
const LISTS = ['enum', 'anyOf', 'oneOf', 'allOf', 'required', 'prefixItems'];

const disjointUnions = new WeakMap<JsonObject, boolean>();

function only(node: JsonObject, keep: (keyword: string) => boolean): JsonObject {
  return Object.fromEntries(Object.entries(node).filter(([keyword]) => keep(keyword)));
}

/** A misspelt type would seem to take no value at all, and so to fit inside anything. */
export function isMalformed(node: JsonObject): boolean {
  const hasStrangeType = node.type !== undefined && [node.type].flat().some((type) => !TYPES.includes(type));
  return hasStrangeType || LISTS.some((keyword) => keyword in node && !Array.isArray(node[keyword]));
}

/** Equal for two nodes only if they, and all that they refer to, say the same. */
export function meaningOf(node: JsonObject, root: JsonObject): string {
  const textOf = (one: Json = null): string =>
    stringify(isNode(one) ? mapNodes(one, (each) => only(each, (keyword) => !WITHOUT_EFFECT.has(keyword))) : one);
  // A Map's iterator also visits what is added on the way.
  const texts = new Map([['', textOf(node)]]);
  for (const text of texts.values()) {
    if (/"\$(dynamic|recursive)Ref":/.test(text)) return stringify([node, root]);
    for (const [, ref = ''] of text.matchAll(/"\$ref":("(?:[^"\\]|\\.)*")/g)) {
      if (!texts.has(ref)) texts.set(ref, textOf(resolveRef(root, JSON.parse(ref) as string)));
    }
  }
  return [...texts.values()].join('\n');
}

function isJudged(keyword: string, part: JsonObject, form: Form, root: JsonObject): boolean {
  const value = part[keyword];
  if (BOUND_KEYWORDS.includes(keyword)) return typeof value === 'number';
  if (keyword === 'items') return !Array.isArray(value);
  if (keyword === '$ref') return typeof value === 'string' && resolveRef(root, value) !== undefined;
  if (keyword !== 'oneOf') return JUDGED.has(keyword) || WITHOUT_EFFECT.has(keyword);
  // With branches that exclude each other, it is an `anyOf`.
  if (!disjointUnions.has(part)) disjointUnions.set(part, areDisjoint(listOf(value).map((x) => form.shapes.of([x]))));
  return disjointUnions.get(part)!;
}

/** For each node of a form that has keywords which cannot be judged: those, and what must not change. */
export function opaqueParts(form: Form, root: JsonObject): { keywords: string[]; meaning: string }[] {
  return form.parts.flatMap((part) => {
    const keywords = Object.keys(part).filter((keyword) => !isJudged(keyword, part, form, root));
    if (keywords.length === 0) return [];
    const isWhole = keywords.some((keyword) => CONTEXTUAL.includes(keyword));
    return { keywords, meaning: meaningOf(isWhole ? part : only(part, (name) => keywords.includes(name)), root) };
  });
}
