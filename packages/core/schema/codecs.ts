import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Json, JsonObject, MaybePromise } from '../json.js';
import { NATIVE, type Adapter, type Side } from './adapter.js';
import { conversionFor, revivalFor } from './conversions.js';
import { fieldIssues, fieldName } from './issues.js';
import { adapterFor } from './libraries/index.js';
import { entriesOf, listOf } from './nodes.js';
import { inlineRefs, someNode, withObjectRoot, withoutMarks, withRootType } from './publish.js';
import { shapeOf } from './shape.js';
import { NotJsonError, toJson } from './to-json.js';
import { SchemaError, type Checked, type InputCodec, type JsonSchema, type OutputCodec, type Schema } from './types.js';
import { compileWalk, type Problem, type Rules, type Walk } from './walk.js';

const codecs = {
  json: new WeakMap<Schema, InputCodec>(),
  text: new WeakMap<Schema, InputCodec>(),
  output: new WeakMap<Schema, OutputCodec>(),
};

/** The codec for a handler's `input`. Under `fromText`, numbers and booleans arrive as text. */
export function compileInput(schema: Schema, { fromText = false }: { fromText?: boolean } = {}): InputCodec {
  return cached(fromText ? codecs.text : codecs.json, schema, (adapter) => {
    const described = describe(adapter, 'input');
    const read = lazyWalk(() => described, {
      convert: (shape) => conversionFor(shape, fromText),
      drops: (form) => !adapter.strips && !form.closed,
    });
    return {
      jsonSchema: withObjectRoot(withoutMarks(described), adapter.authored === true),
      parse(json: unknown): MaybePromise<Checked<unknown>> {
        const problems: Problem[] = [];
        try {
          return then(adapter.validate(read(json ?? {}, problems, 0)), (result) => checked(result, problems));
        } catch (error) {
          return notJson(error);
        }
      },
    };
  });
}

/** The codec for a handler's `output`. */
export function compileOutput(schema: Schema): OutputCodec {
  return cached(codecs.output, schema, (adapter) => {
    const described = describe(adapter, 'output');
    // A strict object would refuse a row for its extra fields, so they go before the validator sees them.
    const trim = lazyWalk(() => describe(adapter, 'input'), { drops: (form) => form.closed || !adapter.strips });
    const project = lazyWalk(() => described, { drops: () => !adapter.strips && !adapter.readsJson });
    const revive = lazyWalk(() => described, { convert: revivalFor });
    let isJson: boolean | undefined;

    function finish(result: StandardSchemaV1.Result<unknown>): Checked<Json> {
      if (result.issues) return { issues: fieldIssues(result.issues) };
      isJson ??= adapter.strips && !someNode(described, mayNotBeJson);
      try {
        return { value: isJson ? (result.value as Json) : toJson(project(result.value, [], 0)) };
      } catch (error) {
        return notJson(error);
      }
    }

    return {
      jsonSchema: withRootType(withoutMarks(described)),
      encode(value: unknown): MaybePromise<Checked<Json>> {
        try {
          const trimmed = trim(value, [], 0);
          return then(adapter.validate(adapter.readsJson ? toJson(trimmed) : trimmed), finish);
        } catch (error) {
          return notJson(error);
        }
      },
      revive: (json: Json): unknown => revive(json, [], 0),
    };
  });
}

function cached<T>(cache: WeakMap<Schema, T>, schema: Schema, compile: (adapter: Adapter) => T): T {
  let codec = cache.get(schema);
  if (!codec) cache.set(schema, (codec = compile(adapterFor(schema))));
  return codec;
}

function describe(adapter: Adapter, side: Side): JsonSchema {
  try {
    return adapter.authored ? adapter.describe(side) : inlineRefs(adapter.describe(side));
  } catch (error) {
    if (error instanceof SchemaError) throw error;
    const reason = error instanceof Error ? error.message : String(error);
    throw new SchemaError(
      'INVALID_SCHEMA',
      `the schema has no JSON Schema: ${reason}`,
      'Use only types that JSON can carry.',
    );
  }
}

/** Compiled at first use, so that start-up pays nothing for a handler that is never called. */
function lazyWalk(schema: () => JsonSchema, rules: Rules): Walk {
  let walk: Walk | undefined;
  return (value, problems, depth) => {
    walk ??= compileWalk(shapeOf(schema()), rules) ?? ((same) => same);
    return walk(value, problems, depth);
  };
}

/** False only for a node whose valid values are JSON as they stand. An optional field may hold `undefined`. */
function mayNotBeJson(node: JsonObject): boolean {
  if (NATIVE in node) return true;
  if (node.type === 'array') return node.items === undefined;
  if (node.type !== 'object') return typeof node.type !== 'string' || node.type === 'number';
  return node.additionalProperties !== false || entriesOf(node.properties).length !== listOf(node.required).length;
}

function checked(result: StandardSchemaV1.Result<unknown>, problems: readonly Problem[]): Checked<unknown> {
  if (problems.length === 0) return result.issues ? { issues: fieldIssues(result.issues) } : result;
  const own = fieldIssues(problems);
  const named = new Set(own.map(({ field }) => field));
  return { issues: [...own, ...fieldIssues(result.issues ?? []).filter(({ field }) => !named.has(field))] };
}

function notJson(error: unknown): Checked<never> {
  if (!(error instanceof NotJsonError)) throw error;
  return { issues: [{ field: fieldName(error.path), message: `The value ${error.reason}` }] };
}

function then<T, U>(value: MaybePromise<T>, next: (value: T) => U): MaybePromise<U> {
  return value instanceof Promise ? value.then(next) : next(value);
}
