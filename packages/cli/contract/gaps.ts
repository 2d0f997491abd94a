// Whether one JSON Schema fits inside another. It may report a gap that is none, but it never misses one.
import { stringify } from 'safe-stable-stringify';
import type { Json, JsonObject } from '../../core/json.js';
import { allNodes, listOf } from '../../core/schema/nodes.js';
import { shapeOf, type Form, type Shape } from '../../core/schema/shape.js';
import { admits, casesOf, fieldShape, itemShape, tagBetween, takesKind, type Case } from './forms.js';
import { isMalformed, meaningOf, opaqueParts } from './keywords.js';
import { unkeptRules } from './rules.js';

/** A way in which the inner schema goes beyond the outer one. */
export interface Gap {
  /**
   * `value`: the outer does not take `what`. `rule`: it demands `what`. `required`: it demands the field.
   * `refused`, `undeclared`: it lacks the field, and forbids or ignores it. `default`: it fills in another value.
   */
  readonly kind: 'value' | 'rule' | 'required' | 'refused' | 'undeclared' | 'default' | 'unknown';
  /** `lines[].amount`, or '' for the value as a whole. */
  readonly field: string;
  readonly what?: string;
}

/** Beside one for each character of the two schemas, so that the work grows no faster than they do. */
const SPARE_STEPS = 10_000;
/** A shared part with more gaps than this repeats only one of each kind, or they would double at each level. */
const MOST_REPEATED = 8;
const MOST_DEPTH = 200;
const TOO_HARD = new Error('The schemas are too large or too tangled to compare');
const STRING = { type: 'string' };
const NOUNS = { string: 'string', integer: 'whole number', fraction: 'fraction', array: 'array', object: 'object' };

const distinct = (gaps: readonly Gap[], keyOf: (gap: Gap) => string): Gap[] => [
  ...new Map(gaps.map((gap) => [keyOf(gap), gap])).values(),
];
const under = (parent: string, gaps: readonly Gap[]): Gap[] =>
  gaps.map((gap) => ({ ...gap, field: parent + (/^(\[|$)/.test(gap.field) ? '' : '.') + gap.field }));
const isSoft = ({ kind }: Gap): boolean => kind === 'undeclared' || kind === 'default';
/** A branch that takes every value comes before any that does not. */
const weightOf = (gaps: readonly Gap[]): number => gaps.length + (gaps.every(isSoft) ? 0 : 2 ** 32);
const defaultOf = (shape: Shape): Json | undefined => shape.flatMap((form) => form.all('default'))[0];

function nounFor({ kind, value }: Case, outer: Shape): string {
  if (value !== undefined) return stringify(value);
  const noun = NOUNS[kind as keyof typeof NOUNS];
  if (outer.some((form) => takesKind(form, kind))) return `an arbitrary ${noun}`;
  return `${/^[ao]/.test(noun) ? 'an' : 'a'} ${noun}`;
}

class Comparison {
  /** The pairs being compared. A recursive schema fits if it does so on the assumption that it does. */
  readonly #path: [Shape, Shape][] = [];
  /** The pairs that were settled with no such assumption, so that a shared part is compared once. */
  readonly #settled = new Map<Shape, Map<Shape, Gap[]>>();
  #assumptions = 0;
  #stepsLeft: number;

  constructor(
    private readonly roots: { inner: JsonObject; outer: JsonObject },
    private readonly declaredOnly: boolean,
  ) {
    this.#stepsLeft = SPARE_STEPS + JSON.stringify(roots).length;
  }

  /** The gaps of a value, and of what is inside it. */
  shapes(inner: Shape, outer: Shape): Gap[] {
    if (outer.some(({ parts }) => parts.length === 0)) return [];
    const settled = this.#settled.get(inner) ?? new Map<Shape, Gap[]>();
    if (settled.has(outer)) return settled.get(outer)!;
    const assumptions = this.#assumptions;
    if (this.#path.some(([a, b]) => a === inner && b === outer)) {
      this.#assumptions++;
      return [];
    }
    if (--this.#stepsLeft < 0 || this.#path.length > MOST_DEPTH) throw TOO_HARD;

    this.#path.push([inner, outer]);
    const found = inner.flatMap(casesOf).flatMap((one) => this.#closest(one, outer));
    this.#path.pop();
    this.#stepsLeft -= found.length;
    const gaps = distinct(found, ({ kind, field, what }) => `${kind} ${field} ${what}`);
    if (assumptions === this.#assumptions) {
      const kept = gaps.length > MOST_REPEATED ? distinct(gaps, ({ kind }) => kind) : gaps;
      this.#settled.set(inner, settled.set(outer, kept));
    }
    return gaps;
  }

  /** The gaps to the branch of `outer` that the case fits best. */
  #closest(inner: Case, outer: Shape): Gap[] {
    let best: Gap[] | undefined;
    let tag: string | undefined;
    for (const form of outer.filter((each) => admits(each, inner))) {
      const otherTag = inner.kind === 'object' ? tagBetween(inner.form, form) : undefined;
      tag ??= otherTag;
      if (otherTag !== undefined) continue;
      const gaps = this.#forms(inner, form);
      if (!best || weightOf(gaps) < weightOf(best)) best = gaps;
      if (best.length === 0) break;
    }
    if (best) return best;
    if (tag === undefined) return [{ kind: 'value', field: '', what: nounFor(inner, outer) }];
    const values = fieldShape(inner.form, tag).flatMap(casesOf);
    if (values.length === 0) return [];
    return [{ kind: 'value', field: tag, what: values.map((one) => nounFor(one, outer)).join(' or ') }];
  }

  #forms(inner: Case, outer: Form): Gap[] {
    const kept = opaqueParts(inner.form, this.roots.inner).map(({ meaning }) => meaning);
    const changed = opaqueParts(outer, this.roots.outer).filter(({ meaning }) => !kept.includes(meaning));
    return [
      ...changed.map(({ keywords }): Gap => ({ kind: 'unknown', field: '', what: `\`${keywords.join('`, `')}\`` })),
      ...unkeptRules(inner, outer).map((what): Gap => ({ kind: 'rule', field: '', what })),
      ...(inner.kind === 'array' ? this.#items(inner.form, outer) : []),
      ...(inner.kind === 'object' ? this.#declared(inner.form, outer) : []),
      ...(inner.kind === 'object' ? this.#undeclared(inner.form, outer) : []),
    ];
  }

  #items(inner: Form, outer: Form): Gap[] {
    const tuple = Math.max(
      0,
      ...[inner, outer].flatMap((form) => form.all('prefixItems').map((x) => listOf(x).length)),
    );
    const length = Math.min(tuple + 1, ...inner.all('maxItems').filter((most) => typeof most === 'number'));
    return Array.from({ length }, (_, index) =>
      under(`[${index < tuple ? index : ''}]`, this.shapes(itemShape(inner, index), itemShape(outer, index))),
    ).flat();
  }

  #declared(inner: Form, outer: Form): Gap[] {
    const [mine, theirs] = [inner.properties(), outer.properties()];
    const required = new Set(inner.required);
    const gaps = outer.required
      .filter((name) => !required.has(name))
      .map((name): Gap => ({ kind: 'required', field: name }));
    for (const name of new Set([...mine.keys(), ...theirs.keys(), ...required])) {
      const field = name === '' ? '""' : name;
      const [a, b] = [fieldShape(inner, name), fieldShape(outer, name)];
      if (a.length === 0 || (this.#sendsNoOthers(inner) && !mine.has(name) && !required.has(name))) continue;
      if (b.length > 0) gaps.push(...under(field, this.shapes(a, b)));
      if (b.length === 0) gaps.push({ kind: 'refused', field });
      else if (!theirs.has(name) && outer.all('properties').length > 0) gaps.push({ kind: 'undeclared', field });
      else if (mine.has(name) && !required.has(name) && stringify(defaultOf(a)) !== stringify(defaultOf(b))) {
        const [from, to] = [a, b].map((shape) => stringify(defaultOf(shape)) ?? 'none');
        gaps.push({ kind: 'default', field, what: `from ${from} to ${to}` });
      }
    }
    return gaps;
  }

  #undeclared(inner: Form, outer: Form): Gap[] {
    const namesOf = (form: Form): Shape => form.shapes.of([STRING, ...form.all('propertyNames')]);
    const names = under('<key>', this.shapes(namesOf(inner), namesOf(outer)));
    const [a, b] = [fieldShape(inner), fieldShape(outer)];
    if (a.length === 0 || this.#sendsNoOthers(inner)) return names;
    if (b.length === 0) return [...names, { kind: 'rule', field: '', what: 'have no other fields' }];
    return [...names, ...under('*', this.shapes(a, b))];
  }

  #sendsNoOthers(form: Form): boolean {
    const has = (keyword: string): boolean => form.all(keyword).length > 0;
    return this.declaredOnly && has('properties') && !has('additionalProperties') && !has('patternProperties');
  }
}

/**
 * No gaps prove that `outer` takes every value of `inner`. Under `declaredOnly`, an object that lists its fields and
 * says nothing of others is taken to have no others, as in what a caller sends.
 */
export function gapsBetween(inner: JsonObject, outer: JsonObject, declaredOnly: boolean): Gap[] {
  if (meaningOf(inner, inner) === meaningOf(outer, outer)) return [];
  const malformed = [...allNodes(inner), ...allNodes(outer)].find(([node]) => isMalformed(node));
  if (malformed) return [{ kind: 'unknown', field: malformed[1], what: 'a part that is not valid JSON Schema' }];
  try {
    return new Comparison({ inner, outer }, declaredOnly).shapes(shapeOf(inner), shapeOf(outer));
  } catch (error) {
    if (error !== TOO_HARD) throw error;
    return [{ kind: 'unknown', field: '', what: 'a schema of this size' }];
  }
}
