import type { $ZodType } from 'zod/v4/core';
import { ADAPTER, type Adapter } from '../adapter.js';
import { SchemaError, type Schema } from '../types.js';
import { zod4Adapter } from './zod4.js';

export function adapterFor(schema: Schema): Adapter {
  const vendor = (schema as Partial<Schema> | null | undefined)?.['~standard']?.vendor;
  if (vendor === undefined) {
    throw new SchemaError('INVALID_SCHEMA', 'this is not a Standard Schema', 'Pass a schema, such as z.object({ … }).');
  }
  if (ADAPTER in schema) return schema[ADAPTER] as Adapter;
  if ('_zod' in schema) return zod4Adapter(schema as $ZodType);
  throw new SchemaError('INVALID_SCHEMA', `${vendor} schemas have no JSON Schema`, 'Use zod 4.');
}
