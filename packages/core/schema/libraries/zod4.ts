import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import * as zod from 'zod/v4/core';
import type { JsonObject, MaybePromise } from '../../json.js';
import { BIGINT, DATE, NOT_JSON, UNTOUCHED, type Adapter, type Side } from '../adapter.js';
import { toJson } from '../to-json.js';
import type { JsonSchema } from '../types.js';

const NOT_JSON_TYPES: Record<string, string> = {
  map: 'Map',
  set: 'Set',
  function: 'function',
  symbol: 'symbol',
  promise: 'Promise',
  file: 'File',
  nan: 'NaN',
};

/** zod 4 and zod/mini, from any copy of zod. */
export function zod4Adapter(schema: zod.$ZodType): Adapter {
  let validate: Adapter['validate'] | undefined;
  return {
    strips: true,
    describe: (side) => describe(schema, side),
    validate: (value) => (validate ??= validatorOf(schema))(value),
  };
}

function describe(schema: zod.$ZodType, side: Side): JsonSchema {
  const libraryOptions = {
    unrepresentable: 'any',
    override: ({ zodSchema, jsonSchema }: { zodSchema: zod.$ZodTypes; jsonSchema: object }): void =>
      mark(zodSchema, jsonSchema as JsonObject, side),
  } as const;
  // The schema's own copy of zod knows it best. zod/mini, and zod before 4.2, bring no converter.
  const own = (schema['~standard'] as Partial<StandardJSONSchemaV1.Props>).jsonSchema;
  const json = own?.[side]({ target: 'draft-2020-12', libraryOptions });
  return (json ?? zod.toJSONSchema(schema, { ...libraryOptions, io: side })) as JsonSchema;
}

function mark(schema: zod.$ZodTypes, json: JsonObject, side: Side): void {
  const { def, bag } = schema._zod;
  if (def.type in NOT_JSON_TYPES) json[NOT_JSON] = NOT_JSON_TYPES[def.type]!;
  else if (def.type === 'date' || bag.Class === Date) Object.assign(json, DATE);
  else if (def.type === 'bigint') Object.assign(json, BIGINT);
  else if (typeof bag.Class === 'function') json[NOT_JSON] = bag.Class.name;
  else if (def.type === 'undefined' || def.type === 'void') json.not = {};
  else if (def.type === 'default' && !('default' in json) && json.type === 'string')
    json.default = toJson(def.defaultValue);
  else if (def.type === 'pipe' && side === 'input' && def.in._zod.def.type === 'transform') json[UNTOUCHED] = true;
}

function validatorOf(schema: zod.$ZodType): Adapter['validate'] {
  // `~standard.validate` tries a schema synchronously and starts again if it meets a promise, which runs the
  // author's code twice. One run that allows promises, and returns none unless it meets one, does not.
  const async = hasCallbacks(schema, new Set());
  const runner = async || schema._zod.version !== zod.version ? schema : zod.compile(schema);
  return (value): MaybePromise<StandardSchemaV1.Result<unknown>> => {
    const payload = runner._zod.run({ value, issues: [] }, { async });
    return payload instanceof Promise ? payload.then(resultOf) : resultOf(payload);
  };
}

function resultOf({ value, issues }: zod.ParsePayload): StandardSchemaV1.Result<unknown> {
  if (issues.length === 0) return { value };
  const config = { localeError: zod.locales.en().localeError, ...zod.config() };
  return { issues: issues.map((issue) => zod.util.finalizeIssue(issue, undefined, config)) };
}

/** Whether a schema holds a refinement or a transform, any of which may return a promise. */
function hasCallbacks(part: unknown, seen: Set<unknown>): boolean {
  if (typeof part !== 'object' || part === null || seen.has(part)) return false;
  seen.add(part);
  if (!('_zod' in part)) return Object.values(part).some((member) => hasCallbacks(member, seen));
  const { def, innerType } = part._zod as { def: Record<string, unknown>; innerType?: unknown };
  if (def.check === 'custom' || 'fn' in def || 'transform' in def) return true;
  const { defaultValue: _value, ...members } = Object.getOwnPropertyDescriptors(def);
  return [innerType, ...Object.keys(members).map((key) => def[key])].some((member) => hasCallbacks(member, seen));
}
