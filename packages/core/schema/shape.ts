import type { Json, JsonObject } from '../json.js';
import { NATIVE, UNTOUCHED } from './adapter.js';
import { entriesOf, isNever, isNode, listOf, resolveRef } from './nodes.js';
import type { JsonSchema } from './types.js';

/** The alternatives that a value may take. It is a JSON Schema with its references and compositions worked out. */
export type Shape = readonly Form[];

const MAX_FORMS = 256;

export function shapeOf(root: JsonSchema): Shape {
  return new Shapes(root).of([root]);
}

export function jsonTypeOf(value: unknown): string {
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}

/** The shapes of one document. Equal ones are the same object, which is how a walk notices recursion. */
class Shapes {
  readonly #ids = new Map<object, number>();
  readonly #forms = new Map<string, Form>();
  readonly #shapes = new Map<string, Shape>();

  constructor(private readonly root: JsonSchema) {}

  /** The shape of a value that must meet all of `nodes`. */
  of(nodes: readonly Json[]): Shape {
    const alternatives = product(nodes.map((node) => this.#expand(node, [])));
    return this.union(alternatives.map((parts) => this.#intern(this.#forms, parts, (own) => new Form(own, this))));
  }

  union(forms: readonly Form[]): Shape {
    return this.#intern(this.#shapes, forms, (distinct) => distinct);
  }

  #intern<Member extends object, T>(
    known: Map<string, T>,
    members: readonly Member[],
    make: (distinct: Member[]) => T,
  ): T {
    const distinct = [...new Set(members)];
    for (const member of distinct) if (!this.#ids.has(member)) this.#ids.set(member, this.#ids.size);
    const key = distinct.map((member) => this.#ids.get(member)).join();
    if (!known.has(key)) known.set(key, make(distinct));
    return known.get(key) as T;
  }

  #expand(node: Json | undefined, parents: readonly Json[]): JsonObject[][] {
    if (isNever(node)) return [];
    if (!isNode(node)) return [[]];
    if (parents.includes(node)) return [];
    const expand = (child: Json | undefined): JsonObject[][] => this.#expand(child, [...parents, node]);
    const factors = [[[node]], ...listOf(node.allOf).map(expand)];
    if (typeof node.$ref === 'string') factors.push(expand(resolveRef(this.root, node.$ref)));
    for (const union of [node.anyOf, node.oneOf]) if (Array.isArray(union)) factors.push(union.flatMap(expand));
    return product(factors);
  }
}

function product(factors: readonly JsonObject[][][]): JsonObject[][] {
  return factors.reduce<JsonObject[][]>(
    (sofar, factor) => {
      // Unions multiply. Past the limit, a union's branches only lend their fields, as a condition's do.
      const tooMany = sofar.length > 1 && factor.length > 1 && sofar.length * factor.length > MAX_FORMS;
      const choices = tooMany ? [factor.map((parts) => ({ else: { allOf: parts } }))] : factor;
      return sofar.flatMap((parts) => choices.map((choice) => [...parts, ...choice]));
    },
    [[]],
  );
}

/** One alternative: the nodes that all hold at once. */
export class Form {
  /** The JSON types allowed, with 'integer' counted as 'number'. Unset: any. */
  readonly types: readonly string[] | undefined;
  readonly values: readonly Json[] | undefined;
  readonly required: readonly string[];
  readonly native: Json | undefined;
  readonly untouched: boolean;
  /** Undeclared keys are an error. */
  readonly closed: boolean;
  #fields: ReadonlyMap<string, Shape> | undefined;

  constructor(
    readonly parts: readonly JsonObject[],
    readonly shapes: Shapes,
  ) {
    this.values = common(parts.map((part) => ('const' in part ? [part.const] : (part.enum as Json[] | undefined))));
    const declared = parts.map(({ type, nullable }) =>
      type === undefined ? undefined : [type, nullable === true ? 'null' : []].flat().map(widen),
    );
    this.types = common([...declared, this.values?.map(jsonTypeOf)]);
    this.required = [...new Set(this.all('required').flatMap(listOf))] as string[];
    this.native = this.all(NATIVE)[0];
    this.untouched = this.all(UNTOUCHED).length > 0;
    this.closed = this.#undeclared().includes(false);
  }

  /** A keyword's value in each part that has it. */
  all(keyword: string): Json[] {
    return this.parts.flatMap((part) => (part[keyword] === undefined ? [] : [part[keyword]]));
  }

  takes(type: string): boolean {
    return this.types?.includes(type) ?? true;
  }

  /** The declared fields, with those that `then`, `else` and `dependentSchemas` add. */
  get fields(): ReadonlyMap<string, Shape> {
    if (this.#fields) return this.#fields;
    const fields = new Map<string, Shape>();
    this.#fields = fields;
    for (const [name, nodes] of this.properties()) fields.set(name, this.shapes.of(nodes));
    const declared = new Set(fields.keys());
    const dependent = this.all('dependentSchemas').flatMap((byName) => entriesOf(byName).map(([, node]) => node));
    for (const node of [...this.all('then'), ...this.all('else'), ...dependent]) {
      for (const [name, shape] of this.shapes.of([node]).flatMap((form) => [...form.fields])) {
        if (!declared.has(name)) fields.set(name, this.shapes.union([...(fields.get(name) ?? []), ...shape]));
      }
    }
    for (const name of this.required) if (!fields.has(name)) fields.set(name, this.rest ?? this.shapes.of([]));
    return fields;
  }

  /** The nodes of each field under `properties`. */
  properties(): Map<string, Json[]> {
    const properties = new Map<string, Json[]>();
    for (const [name, node] of this.all('properties').flatMap(entriesOf)) {
      properties.set(name, [...(properties.get(name) ?? []), node]);
    }
    return properties;
  }

  get patterns(): [RegExp, Shape][] {
    const patterns = this.all('patternProperties').flatMap(entriesOf);
    return patterns.map(([source, node]) => [new RegExp(source, 'u'), this.shapes.of([node])]);
  }

  /** The shape of undeclared keys, where the schema allows them or declares no keys at all. */
  get rest(): Shape | undefined {
    const nodes = this.#undeclared();
    const declaresKeys = this.all('properties').length + this.all('patternProperties').length > 0;
    return this.closed || (nodes.length === 0 && declaresKeys) ? undefined : this.shapes.of(nodes);
  }

  /** How many leading items have a schema of their own. */
  get tupleLength(): number {
    return Math.max(0, ...this.parts.map((part) => listOf(part.prefixItems ?? part.items).length));
  }

  item(index: number): Shape {
    return this.shapes.of(
      this.parts.map(
        ({ prefixItems, items, additionalItems }) =>
          listOf(prefixItems ?? items)[index] ?? (Array.isArray(items) ? additionalItems : items) ?? true,
      ),
    );
  }

  #undeclared(): Json[] {
    return [...this.all('additionalProperties'), ...this.all('unevaluatedProperties')];
  }
}

function widen(type: Json): string {
  return type === 'integer' ? 'number' : (type as string);
}

function common<T>(lists: readonly (readonly T[] | undefined)[]): readonly T[] | undefined {
  return lists.reduce(
    (sofar, list) => (sofar && list ? sofar.filter((x) => list.includes(x)) : (sofar ?? list)),
    undefined,
  );
}
