// From a JSON Schema to a form and back. No DOM here, so that it can be tested alone.

export interface Schema {
  readonly type?: string | readonly string[];
  readonly title?: string;
  readonly description?: string;
  readonly format?: string;
  readonly pattern?: string;
  readonly default?: unknown;
  readonly const?: unknown;
  readonly enum?: readonly unknown[];
  readonly anyOf?: readonly Schema[];
  readonly oneOf?: readonly Schema[];
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly required?: readonly string[];
  readonly items?: Schema;
  readonly prefixItems?: unknown;
  readonly additionalProperties?: unknown;
}

export type Choice = { readonly value: unknown; readonly label: string };

/** `json` stands for whatever has no better control: a union, a record, a tuple, a reference. */
export type Field = { readonly schema: Schema; readonly required: boolean } & (
  | { readonly kind: 'string' | 'number' | 'json' }
  | { readonly kind: 'choice'; readonly choices: readonly Choice[] }
  | { readonly kind: 'list'; readonly item: Field }
  | { readonly kind: 'group'; readonly fields: readonly (readonly [name: string, field: Field])[] }
);

function choicesOf(schema: Schema): Choice[] | undefined {
  const choice = (value: unknown, title?: string): Choice => ({
    value,
    label: title ?? (typeof value === 'string' && value !== '' ? value : JSON.stringify(value)),
  });
  if ('const' in schema) return [choice(schema.const)];
  const values = schema.enum ?? (schema.type === 'boolean' ? [true, false] : undefined);
  if (values) return values.map((value) => choice(value));
  const branches = schema.oneOf ?? schema.anyOf;
  if (!branches?.every((branch) => Object.hasOwn(Object(branch) as object, 'const'))) return undefined;
  return branches.map((branch) => choice(branch.const, branch.title));
}

function withoutNull(schema: Schema): Schema {
  const { anyOf, ...rest } = schema;
  const branches = anyOf?.filter(({ type }) => type !== 'null');
  if (branches?.length === 1) return { ...branches[0], ...rest };
  const types = [schema.type].flat().filter((type) => type !== 'null');
  return types.length === 1 ? { ...schema, type: types[0] } : schema;
}

export function fieldOf(declared: Schema, required = true): Field {
  const schema = withoutNull({ ...declared });
  const base = { schema, required };
  const choices = choicesOf(schema);
  if (choices) return { ...base, kind: 'choice', choices };
  const { type, items, properties = {} } = schema;
  if (type === 'string') return { ...base, kind: 'string' };
  if (type === 'number' || type === 'integer') return { ...base, kind: 'number' };
  if (type === 'array' && items && !Array.isArray(items) && !schema.prefixItems) {
    return { ...base, kind: 'list', item: fieldOf(items) };
  }
  const isRecord = Object.keys(properties).length === 0 && Boolean(schema.additionalProperties ?? !schema.properties);
  if (type !== 'object' || isRecord || schema.anyOf || schema.oneOf) return { ...base, kind: 'json' };
  const fields = Object.entries(properties).map(
    ([name, property]) => [name, fieldOf(property, schema.required?.includes(name) ?? false)] as const,
  );
  return { ...base, kind: 'group', fields };
}

/** Text arguments, such as those of a prompt or a URI template. */
export function textSchema(args: readonly { name: string; description?: string; required?: boolean }[]): Schema {
  return {
    type: 'object',
    properties: Object.fromEntries(args.map(({ name, description }) => [name, { type: 'string', description }])),
    required: args.filter(({ required }) => required).map(({ name }) => name),
  };
}
