import { isRecord, type Json, type JsonObject } from '../json.js';

const FORMATS: readonly unknown[] = ['email', 'uri', 'date', 'date-time'];
const KEYWORDS: Readonly<Record<string, readonly string[]>> = {
  string: ['minLength', 'maxLength', 'enum', 'enumNames'],
  number: ['minimum', 'maximum'],
  integer: ['minimum', 'maximum'],
  boolean: [],
  array: ['minItems', 'maxItems'],
};

function pick(schema: JsonObject, keywords: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(schema).filter(([keyword]) => keywords.includes(keyword)));
}

/** A union of string constants, each with a title. */
function choicesOf(schema: JsonObject): JsonObject[] | undefined {
  const branches = schema.oneOf ?? schema.anyOf ?? ('const' in schema ? [schema] : undefined);
  if (!Array.isArray(branches) || !branches.every((branch) => isRecord(branch) && typeof branch.const === 'string')) {
    return undefined;
  }
  return (branches as { const: string; title?: string }[]).map((one) => ({
    const: one.const,
    title: one.title ?? one.const,
  }));
}

function withoutNull(schema: JsonObject): JsonObject {
  const { type, anyOf, ...rest } = schema;
  const types = Array.isArray(type) ? type.filter((one) => one !== 'null') : [];
  if (types.length === 1) return { ...schema, type: types[0]! };
  const branches = Array.isArray(anyOf) ? anyOf.filter((branch) => !isRecord(branch) || branch.type !== 'null') : [];
  return branches.length === 1 ? { ...rest, ...(branches[0] as JsonObject) } : schema;
}

function formField(name: string, json: Json): JsonObject {
  const schema = withoutNull(isRecord(json) ? json : {});
  const common = pick(schema, ['title', 'description', ...(schema.default === null ? [] : ['default'])]);
  const choices = choicesOf(schema);
  if (choices) return { ...common, type: 'string', oneOf: choices };

  const type = typeof schema.type === 'string' ? schema.type : '';
  const field = { ...common, type, ...pick(schema, KEYWORDS[type] ?? []) };
  if (type === 'array' && isRecord(schema.items)) {
    const { items } = schema;
    const anyOf = choicesOf(items);
    if (anyOf) return { ...field, items: { anyOf } };
    if (items.type === 'string' && items.enum) return { ...field, items: { type: 'string', enum: items.enum } };
  } else if (type !== 'array' && type in KEYWORDS) {
    return FORMATS.includes(schema.format) ? { ...field, format: schema.format! } : field;
  }
  throw new TypeError(
    `A form cannot show \`${name}\`. Its fields may be strings, numbers, booleans, enums or arrays of an enum.`,
  );
}

/** The part of a JSON Schema that MCP allows in a form. The full schema still checks the answer. */
export function formSchema(schema: JsonObject): JsonObject {
  const fields = Object.entries(isRecord(schema.properties) ? schema.properties : {});
  return {
    type: 'object',
    properties: Object.fromEntries(fields.map(([name, field]) => [name, formField(name, field)])),
    ...pick(schema, ['required']),
  };
}
