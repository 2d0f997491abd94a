import type { Json, JsonObject, MaybePromise } from '../json.js';
import type { Adapter, Verdict } from './adapter.js';
import { conversionFor, revivalFor } from './conversions.js';
import { describe } from './describe.js';
import { fieldIssues, fieldName, withIssues } from './issues.js';
import { adapterFor } from './libraries/index.js';
import { someNode } from './nodes.js';
import { withObjectRoot, withoutMarks, withRootType } from './publish.js';
import { NotJsonError, toJson } from './to-json.js';
import type { Checked, InputCodec, OutputCodec, Schema } from './types.js';
import { lazyWalk, type Problem } from './walk.js';

const codecs = {
  json: new WeakMap<Schema, InputCodec>(),
  text: new WeakMap<Schema, InputCodec>(),
  value: new WeakMap<Schema, InputCodec>(),
  output: new WeakMap<Schema, OutputCodec>(),
};

/** The codec for a handler's `input`. Under `fromText`, numbers and booleans arrive as text. */
export function compileInput(schema: Schema, { fromText = false }: { fromText?: boolean } = {}): InputCodec {
  return cached(fromText ? codecs.text : codecs.json, schema, (adapter) => inputCodec(adapter, fromText));
}

/** The codec for a value that is never published, and so need not be an object. */
export function compileValue(schema: Schema): InputCodec {
  return cached(codecs.value, schema, (adapter) => inputCodec(adapter, false, false));
}

/** The codec for a handler's `output`. */
export function compileOutput(schema: Schema): OutputCodec {
  return cached(codecs.output, schema, outputCodec);
}

function cached<T>(cache: WeakMap<Schema, T>, schema: Schema, compile: (adapter: Adapter) => T): T {
  let codec = cache.get(schema);
  if (!codec) cache.set(schema, (codec = compile(adapterFor(schema))));
  return codec;
}

function takesAnything(node: JsonObject): boolean {
  return !['type', 'anyOf', 'oneOf', 'allOf', '$ref', 'enum', 'const'].some((keyword) => keyword in node);
}

function inputCodec(adapter: Adapter, fromText: boolean, isArguments = true): InputCodec {
  const filled = (json: unknown): unknown => (isArguments ? (json ?? {}) : json);
  const described = describe(adapter, 'input', 'input');
  // A run is stored, found again and authorized by the arguments as they were sent, so a method must not get those.
  if (adapter.opaque) return { jsonSchema: described, parse: (json) => ({ value: structuredClone(filled(json)) }) };
  const read = lazyWalk(() => described, {
    convert: (shape) => conversionFor(shape, fromText),
    drops: (form) => !adapter.strips && !form.closed,
  });
  const published = withoutMarks(described);
  let passesThrough: boolean | undefined;
  const unshared = (json: unknown): unknown => {
    passesThrough ??= !adapter.strips || someNode(described, takesAnything);
    return passesThrough ? structuredClone(json) : json;
  };
  return {
    jsonSchema: isArguments ? withObjectRoot(published, adapter.authored === true) : published,
    exactSchema: published,
    parse(json: unknown): MaybePromise<Checked<unknown>> {
      const problems: Problem[] = [];
      try {
        const verdict = adapter.validate(read(unshared(filled(json)), problems, 0), 'input');
        return verdict instanceof Promise
          ? verdict.then((late) => checked(late, problems))
          : checked(verdict, problems);
      } catch (error) {
        return notJson(error);
      }
    },
  };
}

function outputCodec(adapter: Adapter): OutputCodec {
  const described = describe(adapter, 'output', 'output');
  if (adapter.opaque)
    return { jsonSchema: described, encode: (value) => ({ value: value as Json }), revive: (json) => json };
  // A row's extra fields go before the validator sees them: a strict object would refuse the row for them.
  const trim = lazyWalk(() => describe(adapter, 'input', 'output'), {
    drops: (form) => form.closed || !adapter.strips || adapter.authored === true,
  });
  const project = lazyWalk(() => described, { drops: () => !adapter.strips });
  const revive = lazyWalk(() => described, { convert: revivalFor });
  let isJson: boolean | undefined;

  function finish(verdict: Verdict): Checked<Json> {
    if (verdict.issues) return { issues: fieldIssues(verdict.issues) };
    isJson ??= !someNode(described, (node) => !adapter.yieldsJson?.(node));
    try {
      return { value: isJson ? ((verdict.value ?? null) as Json) : toJson(project(verdict.value, [], 0)) };
    } catch (error) {
      return notJson(error);
    }
  }

  return {
    jsonSchema: withRootType(withoutMarks(described)),
    encode(value: unknown): MaybePromise<Checked<Json>> {
      try {
        const verdict = adapter.validate(trim(value, [], 0), 'output');
        return verdict instanceof Promise ? verdict.then(finish) : finish(verdict);
      } catch (error) {
        return notJson(error);
      }
    },
    revive: (json: Json): unknown => revive(json, [], 0),
  };
}

function checked(verdict: Verdict, problems: readonly Problem[]): Checked<unknown> {
  if (problems.length === 0 && !verdict.issues) return verdict;
  return { issues: fieldIssues(withIssues(problems, verdict.issues ?? [])) };
}

function notJson(error: unknown): Checked<never> {
  if (!(error instanceof NotJsonError)) throw error;
  return { issues: [{ field: fieldName(error.path), message: `The value ${error.reason}` }] };
}
