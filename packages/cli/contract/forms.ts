// What the comparison needs to know of one alternative of a schema. Unlike a `Form`'s own summaries, it is exact.
import { stringify } from 'safe-stable-stringify';
import type { Json, JsonObject } from '../../core/json.js';
import { isNode, listOf } from '../../core/schema/nodes.js';
import { jsonTypeOf, type Form, type Shape } from '../../core/schema/shape.js';

const KINDS = ['string', 'integer', 'fraction', 'boolean', 'null', 'array', 'object'] as const;
export type Kind = (typeof KINDS)[number];

/** The values of one form that have one kind, or a single value of it. */
export interface Case {
  readonly form: Form;
  readonly kind: Kind;
  readonly value?: Json;
}

const constants = new WeakMap<Form, ReadonlyMap<string, Json> | undefined>();

function kindOf(value: Json): Kind {
  if (typeof value === 'number') return Number.isInteger(value) ? 'integer' : 'fraction';
  return jsonTypeOf(value) as Kind;
}

/** The only values that a form takes, by their JSON text. */
function constantsOf(form: Form): ReadonlyMap<string, Json> | undefined {
  if (!constants.has(form)) {
    const [first, ...others] = [...form.all('const').map((value) => [value]), ...form.all('enum').map(listOf)].map(
      (values) => new Map(values.map((value) => [stringify(value), value])),
    );
    constants.set(form, first && new Map([...first].filter(([text]) => others.every((other) => other.has(text)))));
  }
  return constants.get(form);
}

export function takesKind({ parts }: Form, kind: Kind): boolean {
  const names: readonly Json[] = kind === 'integer' ? [kind, 'number'] : [kind === 'fraction' ? 'number' : kind];
  return parts.every(
    ({ type, nullable }) =>
      type === undefined || (kind === 'null' && nullable === true) || [type].flat().some((one) => names.includes(one)),
  );
}

export function casesOf(form: Form): Case[] {
  const values = constantsOf(form);
  const single = (value: Json): Case => ({ form, kind: kindOf(value), value });
  const cases = values
    ? [...values.values()].map(single)
    : KINDS.flatMap((kind) => {
        if (kind === 'boolean') return [single(true), single(false)];
        return kind === 'null' ? single(null) : { form, kind };
      });
  return cases.filter(({ kind }) => takesKind(form, kind));
}

/** Whether a form's `type`, `enum` and `const` let the whole case through. */
export function admits(form: Form, { kind, value }: Case): boolean {
  const values = constantsOf(form);
  return takesKind(form, kind) && (!values || (value !== undefined && values.has(stringify(value))));
}

/** What a form asks of the field `name`, or of a field that it does not declare. */
export function fieldShape(form: Form, name?: string): Shape {
  const of = ({ properties, patternProperties, additionalProperties = true }: JsonObject): Json => {
    if (name !== undefined && isNode(properties) && Object.hasOwn(properties, name)) return properties[name]!;
    return patternProperties === undefined ? additionalProperties : true;
  };
  return form.shapes.of(form.parts.map(of));
}

export function itemShape(form: Form, index: number): Shape {
  const of = ({ prefixItems, items = true }: JsonObject): Json =>
    Array.isArray(items) ? true : (listOf(prefixItems)[index] ?? items);
  return form.shapes.of(form.parts.map(of));
}

function overlap(a: Case, b: Case): boolean {
  return a.kind === b.kind && (a.value === undefined || b.value === undefined || admits(b.form, a));
}

/** A field that both forms require, and for which they share no value: the tag of a discriminated union. */
export function tagBetween(a: Form, b: Form): string | undefined {
  const valuesOf = (form: Form, name: string): Case[] => fieldShape(form, name).flatMap(casesOf);
  return a.required.find((name) => {
    if (!b.required.includes(name)) return false;
    const mine = valuesOf(a, name);
    if (mine.some(({ value }) => value === undefined)) return false;
    const theirs = valuesOf(b, name);
    return !mine.some((one) => theirs.some((other) => overlap(one, other)));
  });
}

/** Whether it is certain that no value fits two of the shapes. */
export function areDisjoint(shapes: readonly Shape[]): boolean {
  const cases = shapes.map((shape) => shape.flatMap(casesOf));
  const meet = (a: Case, b: Case): boolean =>
    overlap(a, b) && !(a.kind === 'object' && tagBetween(a.form, b.form) !== undefined);
  return cases.every((mine, index) =>
    cases.slice(index + 1).every((theirs) => !mine.some((a) => theirs.some((b) => meet(a, b)))),
  );
}
