import type { Schema } from './types.js';

type ParameterReader = (prototype: object, method: string | symbol) => Schema | undefined;

let reader: ParameterReader | undefined;

/** `placard/class-validator` calls this when it is imported. */
export function readParametersWith(read: ParameterReader): void {
  reader = read;
}

/** The schema that a method's first parameter stands for. Throws a SchemaError where it must be, but cannot be, known. */
export function schemaFromParameter(prototype: object, method: string | symbol): Schema | undefined {
  return reader?.(prototype, method);
}
