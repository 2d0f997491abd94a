import type { StandardJSONSchemaV1 } from '@standard-schema/spec';
import type { Adapter } from '../adapter.js';
import { SchemaError, type JsonSchema, type Schema } from '../types.js';

/** Any library that implements Standard JSON Schema. */
export function standardAdapter(schema: Schema, libraryOptions?: Record<string, unknown>): Adapter {
  const standard: Schema['~standard'] & Partial<StandardJSONSchemaV1.Props> = schema['~standard'];
  const converter = standard.jsonSchema;
  if (!converter) {
    throw new SchemaError(
      'INVALID_SCHEMA',
      `this ${standard.vendor} schema cannot describe itself as JSON Schema`,
      `Use a version of ${standard.vendor} that implements Standard JSON Schema, or write the schema with jsonSchema(…).`,
    );
  }
  return {
    strips: false,
    describe: (side) => converter[side]({ target: 'draft-2020-12', libraryOptions }) as JsonSchema,
    validate: (value) => standard.validate(value),
  };
}
