import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { ValidationError } from 'class-validator';
import { schemaOf, type Side, type Verdict } from '../core/schema/adapter.js';
import { withIssues } from '../core/schema/issues.js';
import type { Schema } from '../core/schema/types.js';
import { Builder, toPlain, type Path } from './instances.js';
import { libraries } from './libraries.js';
import { fieldsOf, type DtoClass } from './model.js';
import { publish } from './publish.js';

/** A DTO's data without its methods, so that a handler may return a plain row. */
type Data<T> = T extends Date | bigint | string | number | boolean | null | undefined
  ? T
  : T extends readonly (infer Item)[]
    ? readonly Data<Item>[]
    : unknown extends T
      ? T
      : { [Key in keyof T as T[Key] extends (...args: never[]) => unknown ? never : Key]: Data<T[Key]> };

const schemas = new WeakMap<DtoClass, Schema>();

/**
 * A class-validator class as an `input` or `output`. The handler gets an instance, with defaults applied and
 * unknown fields gone.
 *
 * @example
 * class Billing {
 *   @Tool({ description: 'Refund an invoice', input: dto(RefundDto), output: dto(ReceiptDto) })
 *   refund(request: RefundDto): ReceiptDto { … }
 * }
 */
export function dto<T extends object>(type: DtoClass<T>): StandardSchemaV1<Data<T>, T> {
  const schema =
    schemas.get(type) ??
    schemaOf({
      strips: true,
      // A result is read by the builder, which takes only declared fields, so nothing needs trimming before it.
      describe: (side, role) => (side === role ? publish(type, role) : {}),
      validate: (value, role) => validate(type, value, role),
    });
  // A circular import makes `type` undefined. createApp reports that with the class and the method.
  if (typeof type === 'function') schemas.set(type, schema);
  return schema as StandardSchemaV1<Data<T>, T>;
}

function validate(type: DtoClass, source: unknown, role: Side): Promise<Verdict> {
  const builder = new Builder(role);
  const value = builder.root(type, source) as Record<string, unknown>;
  // Never validateSync: it lets a value pass any rule that returns a promise.
  const checks = builder.roots.map(async ({ path, instance }) =>
    issuesOf(await libraries().validator.validate(instance, { forbidUnknownValues: false }), path, role),
  );
  return Promise.all(checks).then((found) => {
    const issues = withIssues(builder.issues, found.flat());
    if (issues.length > 0) return { issues };
    return { value: role === 'input' ? value : toPlain(type, value) };
  });
}

function issuesOf(errors: readonly ValidationError[], parent: Path, role: Side): StandardSchemaV1.Issue[] {
  return errors.flatMap(({ target, property, constraints = {}, children = [] }) => {
    const key = Array.isArray(target)
      ? Number(property)
      : fieldsOf(target!.constructor as DtoClass, role).find((field) => field.property === property)?.name;
    // A field that does not travel in this direction was never filled in.
    if (key === undefined) return [];
    const path = [...parent, key];
    return [...Object.values(constraints).map((message) => ({ path, message })), ...issuesOf(children, path, role)];
  });
}
