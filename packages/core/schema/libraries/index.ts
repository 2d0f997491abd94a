import type { $ZodType } from 'zod/v4/core';
import { ADAPTER, type Adapter } from '../adapter.js';
import { SchemaError, type Schema } from '../types.js';
import { arktypeAdapter } from './arktype.js';
import { standardAdapter } from './standard.js';
import { valibotAdapter } from './valibot.js';
import { zod3Adapter } from './zod3.js';
import { zod4Adapter } from './zod4.js';

export function adapterFor(schema: Schema): Adapter {
  const vendor = (schema as Partial<Schema> | null | undefined)?.['~standard']?.vendor;
  if (vendor === undefined) {
    const mend =
      typeof schema === 'function'
        ? "For a class-validator class, write dto(TheClass), from 'placard/class-validator'."
        : 'Pass a schema such as z.object({ … }), or wrap plain JSON Schema in jsonSchema(…). zod must be 3.25 or later.';
    throw new SchemaError('INVALID_SCHEMA', 'the schema is not a Standard Schema', mend);
  }
  if (ADAPTER in schema) return schema[ADAPTER] as Adapter;
  if (vendor === 'zod' && '_zod' in schema) return zod4Adapter(schema as $ZodType);
  if (vendor === 'zod' && '_def' in schema) return zod3Adapter(schema);
  if (vendor === 'valibot' && 'kind' in schema) return valibotAdapter(schema);
  return vendor === 'arktype' ? arktypeAdapter(schema) : standardAdapter(schema);
}
