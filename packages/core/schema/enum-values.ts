import type { Json } from '../json.js';
import { shapeOf } from './shape.js';
import type { JsonSchema } from './types.js';

/** What an enum, constant or boolean argument completes to. Undefined for any other argument. */
export function enumValues(jsonSchema: JsonSchema, field: string): string[] | undefined {
  const values: Json[] = [];
  for (const form of shapeOf(jsonSchema).flatMap((root) => root.fields.get(field) ?? [])) {
    if (form.values) values.push(...form.values);
    else if (form.types?.includes('boolean')) values.push(true, false);
  }
  const texts = values.flatMap((value) => (typeof value === 'object' ? [] : [String(value)]));
  return texts.length > 0 ? [...new Set(texts)] : undefined;
}
