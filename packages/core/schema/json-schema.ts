import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Json, JsonObject } from '../json.js';
import { NATIVE, schemaOf, type Verdict } from './adapter.js';
import { conversionFor } from './conversions.js';
import { ajvValidator } from './libraries/ajv.js';
import { mapNodes } from './nodes.js';
import { toJson } from './to-json.js';
import type { JsonSchema } from './types.js';
import { lazyWalk, type Problem } from './walk.js';

export interface JsonSchemaOptions {
  /** A string of format `date-time` reaches the handler as a Date, and one of format `int64` as a bigint. */
  readonly revive?: boolean;
}

type Depth = [never, 0, 1, 2, 3, 4, 5];
type Natives<T, Left extends number = 6> = [Left] extends [never]
  ? never
  : T extends Date | bigint
    ? T
    : T extends readonly (infer Item)[]
      ? Natives<Item, Depth[Left]>
      : T extends object
        ? { [Key in keyof T]-?: Natives<T[Key], Depth[Left]> }[keyof T]
        : never;
/** A type with a Date or a bigint in it is true only with `revive`. */
type OptionsFor<T> = 0 extends 1 & Natives<T>
  ? [options?: JsonSchemaOptions]
  : [Natives<T>] extends [never]
    ? [options?: JsonSchemaOptions]
    : [options: { readonly revive: true }];

/**
 * Plain JSON Schema (2020-12, 2019-09 or draft 7) as an `input` or `output`. It is published as written.
 * `T` is the handler's type. It needs the packages `ajv` and `ajv-formats`.
 *
 * @example
 * const Query = jsonSchema<{ id: string }>({ type: 'object', properties: { id: { type: 'string' } }, required: ['id'] });
 */
export function jsonSchema<T = Record<string, unknown>>(json: object, ...options: OptionsFor<T>): StandardSchemaV1<T>;
export function jsonSchema(json: object, { revive = false }: JsonSchemaOptions = {}): StandardSchemaV1 {
  const written = toJson(json) as JsonSchema;
  const marked = revive ? mapNodes(written, markNative) : written;
  // Undeclared keys and the text of a date may decide the verdict, so they are dealt with after it.
  const finish = lazyWalk(() => marked, { convert: (shape) => conversionFor(shape, false), drops: () => true });
  // A value's `toJSON` may bring fields that the first trim could not see.
  const trim = lazyWalk(() => written, { drops: () => true });
  let check: ReturnType<typeof ajvValidator> | undefined;

  return schemaOf({
    strips: true,
    authored: true,
    describe(side): JsonSchema {
      check ??= ajvValidator(written);
      return side === 'input' ? written : marked;
    },
    validate(given: unknown, role): Verdict {
      const copy = role === 'output' ? (trim(toJson(given), [], 0) as Json) : toJson(given);
      const issues = (check ??= ajvValidator(written))(copy);
      if (issues.length > 0) return { issues };
      if (role === 'output') return { value: copy };
      const problems: Problem[] = [];
      const value = finish(copy, problems, 0);
      return problems.length > 0 ? { issues: problems } : { value };
    },
  });
}

function markNative(node: JsonObject): JsonObject {
  if (node.format === 'date-time') return { ...node, [NATIVE]: 'date' };
  return node.format === 'int64' && [node.type].flat().includes('string') ? { ...node, [NATIVE]: 'bigint' } : node;
}

/** A JSON Schema that is published exactly as given, and never checked: another server answers for it. */
export function opaqueSchema<T = Record<string, unknown>>(json: object): StandardSchemaV1<T> {
  return schemaOf({
    strips: false,
    authored: true,
    opaque: true,
    describe: () => json as JsonSchema,
    validate: (value) => ({ value }),
  }) as StandardSchemaV1<T>;
}
