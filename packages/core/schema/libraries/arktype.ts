import type { JsonObject } from '../../json.js';
import { BIGINT, DATE, NOT_JSON, type Adapter } from '../adapter.js';
import { entriesOf, mapNodes } from '../nodes.js';
import { changesMeaning } from '../patterns.js';
import type { Schema } from '../types.js';
import { standardAdapter } from './standard.js';

/** What ArkType passes for a part that JSON Schema has no words for. */
interface Fallback {
  readonly code: string;
  readonly base?: JsonObject;
  readonly domain?: string;
  readonly proto?: { readonly name: string };
  readonly unit?: unknown;
  readonly value?: unknown;
  readonly pattern?: string;
  readonly flags?: string;
}

type ArkType = Schema & { toJsonSchema(options: object): JsonObject };

export function arktypeAdapter(schema: Schema): Adapter {
  const adapter = standardAdapter(schema, { fallback });
  // ArkType 2 leaves defaults out of the input side. The type as written has them.
  const written = (): JsonObject => (schema as ArkType).toJsonSchema({ fallback });
  return {
    ...adapter,
    describe: (side, role) => mapNodes(side === 'input' ? written() : adapter.describe(side, role), settleEmptyObject),
  };
}

function fallback({ code, base, domain, proto, unit, value, pattern, flags = '' }: Fallback): unknown {
  if (code === 'defaultValue') return value;
  if (code === 'patternFlags') return changesMeaning(flags) ? base : { ...base, pattern };
  if (code === 'date') return { ...base, ...DATE };
  if (domain === 'bigint') return { ...base, ...BIGINT };
  if (typeof unit === 'bigint') return { ...base, ...BIGINT, const: String(unit) };
  if (domain === 'undefined' || (code === 'unit' && unit === undefined)) return { not: {} };
  const type = domain ?? proto?.name ?? (code === 'unit' ? typeof unit : undefined);
  return type === undefined ? base : { ...base, [NOT_JSON]: type };
}

/** ArkType has one type for `{}` and `object`. As a whole schema it has no fields; as a field it is any object. */
function settleEmptyObject(node: JsonObject, field: string): JsonObject {
  const { properties, ...own } = node;
  if (node.type !== 'object' || entriesOf(properties).length > 0) return node;
  return field === '' ? { ...own, properties: {} } : own;
}
