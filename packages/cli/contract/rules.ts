// The keywords that limit one value, without looking inside it.
import type { Json } from '../../core/json.js';
import { isPattern } from '../../core/schema/patterns.js';
import type { Form } from '../../core/schema/shape.js';
import type { Case, Kind } from './forms.js';

type Bound = readonly [keyword: string, sign: 1 | -1, phrase: string, exclusive?: true];

const NUMBER_BOUNDS: readonly Bound[] = [
  ['minimum', 1, 'be at least #'],
  ['exclusiveMinimum', 1, 'be more than #', true],
  ['maximum', -1, 'be at most #'],
  ['exclusiveMaximum', -1, 'be less than #', true],
];
const sizeBounds = (suffix: string, unit: string): Bound[] => [
  [`min${suffix}`, 1, `have at least # ${unit}`],
  [`max${suffix}`, -1, `have at most # ${unit}`],
];
const BOUNDS: Readonly<Partial<Record<Kind, readonly Bound[]>>> = {
  integer: NUMBER_BOUNDS,
  fraction: NUMBER_BOUNDS,
  string: sizeBounds('Length', 'characters'),
  array: sizeBounds('Items', 'items'),
  object: sizeBounds('Properties', 'fields'),
};

export const BOUND_KEYWORDS: readonly string[] = Object.values(BOUNDS).flatMap((bounds) =>
  bounds.map(([name]) => name),
);

const numbersIn = (values: readonly Json[]): number[] => values.filter((value) => typeof value === 'number');

/** A limit as a floor: an upper one is mirrored. Of two with the same `least`, an `open` one is the stricter. */
function floorOf([, sign, , exclusive]: Bound, limit: number, kind: Kind): { least: number; open: boolean } {
  const least = sign * limit;
  if (kind === 'fraction' || !Number.isSafeInteger(Math.floor(least) + 1)) return { least, open: exclusive === true };
  return { least: exclusive ? Math.floor(least) + 1 : Math.ceil(least), open: false };
}

function keepsBound({ form, kind, value }: Case, bound: Bound, limit: number): boolean {
  const [, sign] = bound;
  const wanted = floorOf(bound, limit, kind);
  const own = (BOUNDS[kind] ?? [])
    .filter(([, side]) => side === sign)
    .flatMap((each) => numbersIn(form.all(each[0])).map((mine) => floorOf(each, mine, kind)));
  if (typeof value === 'number') own.push({ least: sign * value, open: false });
  if (typeof value === 'string') own.push({ least: sign * Array.from(value).length, open: false });
  if (sign === 1 && BOUNDS[kind] !== NUMBER_BOUNDS) own.push({ least: 0, open: false });
  return own.some(({ least, open }) => least > wanted.least || (least === wanted.least && (open || !wanted.open)));
}

function keepsStep({ form, kind, value }: Case, step: number): boolean {
  const own = numbersIn([...form.all('multipleOf'), value ?? null, kind === 'integer' ? 1 : null]);
  return own.some((mine) => mine === step || (Number.isInteger(mine) && Number.isInteger(step) && mine % step === 0));
}

function keepsPattern({ form, value }: Case, pattern: string): boolean {
  if (form.all('pattern').includes(pattern)) return true;
  return typeof value === 'string' && isPattern(pattern) && new RegExp(pattern, 'u').test(value);
}

/** What `outer` demands and the case does not promise. Each completes the sentence "it must …". */
export function unkeptRules(inner: Case, outer: Form): string[] {
  const { form, kind } = inner;
  const isNumber = BOUNDS[kind] === NUMBER_BOUNDS;
  const textsOf = (keyword: string): string[] => outer.all(keyword).filter((text) => typeof text === 'string');
  const rules = (BOUNDS[kind] ?? []).flatMap((bound) =>
    numbersIn(outer.all(bound[0]))
      .filter((limit) => !keepsBound(inner, bound, limit))
      .map((limit) => bound[2].replace('#', String(limit)).replace(/(?<= 1 \w+)s$/, '')),
  );
  for (const step of isNumber ? numbersIn(outer.all('multipleOf')) : []) {
    if (!keepsStep(inner, step)) rules.push(`be a multiple of ${step}`);
  }
  for (const format of isNumber || kind === 'string' ? textsOf('format') : []) {
    if (!form.all('format').includes(format)) rules.push(`have the format ${format}`);
  }
  for (const pattern of kind === 'string' ? textsOf('pattern') : []) {
    if (!keepsPattern(inner, pattern)) rules.push(`match /${pattern}/`);
  }
  if (kind === 'array' && outer.all('uniqueItems').includes(true) && !form.all('uniqueItems').includes(true)) {
    rules.push('have no item twice');
  }
  return rules;
}
