import { isRecord } from '../core/json.js';
import { MAX_RESULT_DEPTH, NotJsonError } from '../core/schema/to-json.js';
import { isExposed, type DtoClass } from './model.js';

/** A field of no known class leaves whole, but the instances in it keep to their own `@Exclude`, as they do in NestJS. */
export function withoutExcluded(value: unknown, depth = 0): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (depth > MAX_RESULT_DEPTH)
    throw new NotJsonError(`refers to itself or nests deeper than ${MAX_RESULT_DEPTH} levels`);
  if (Array.isArray(value)) return value.map((item) => withoutExcluded(item, depth + 1));
  // A date or a Map is for `toJson` to convert or refuse.
  if (Object.prototype.toString.call(value) !== '[object Object]') return value;
  const type = Object.getPrototypeOf(value)?.constructor as DtoClass | undefined;
  const own: unknown = 'toJSON' in value && typeof value.toJSON === 'function' ? value.toJSON() : value;
  if (!isRecord(own) || own instanceof Date) return withoutExcluded(own, depth + 1);
  return Object.fromEntries(
    Object.entries(own)
      .filter(([key]) => !type || type === Object || isExposed(type, key, 'output'))
      .map(([key, member]) => [key, withoutExcluded(member, depth + 1)]),
  );
}
