import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '../../core/json.js';
import { gapsBetween, type Gap } from './gaps.js';

export interface Verdict {
  readonly breaking: boolean;
  readonly message: string;
}

export interface Change extends Verdict {
  /** `tool get_invoice`. */
  readonly subject: string;
}

export const breaks = (message: string): Verdict => ({ breaking: true, message });
export const safe = (message: string): Verdict => ({ breaking: false, message });

/** What each kind of gap means. A kind that is left out is not worth a line. */
type Reading = Partial<Record<Gap['kind'], (what: string) => Verdict>>;

const MOST_VALUES_SHOWN = 8;
const removed = (): Verdict => breaks('was removed');
const added = (): Verdict => safe('is new');
const unknown = (what: string): Verdict => breaks(`changed in ${what}, which cannot be judged`);

const OLD_INPUT_BEYOND_NEW: Reading = {
  value: (what) => breaks(`no longer takes ${what}`),
  rule: (what) => breaks(`must now ${what}`),
  required: () => breaks('is now required'),
  // Even a field that is now ignored breaks its sender: think of `dryRun`.
  refused: removed,
  undeclared: removed,
  default: (what) => breaks(`changed its default ${what}`),
  unknown,
};
const NEW_INPUT_BEYOND_OLD: Reading = {
  value: (what) => safe(`now also takes ${what}`),
  rule: (what) => safe(`need no longer ${what}`),
  required: () => safe('is now optional'),
  refused: added,
  undeclared: added,
};
const NEW_OUTPUT_BEYOND_OLD: Reading = {
  value: (what) => breaks(`may now be ${what}`),
  rule: (what) => breaks(`is no longer sure to ${what}`),
  required: () => breaks('may now be missing'),
  refused: () => breaks('is new, and a client that holds the old schema refuses a result with it'),
  undeclared: added,
  unknown,
};
const OLD_OUTPUT_BEYOND_NEW: Reading = {
  value: (what) => safe(`is no longer ever ${what}`),
  rule: (what) => safe(`is now sure to ${what}`),
  required: () => safe('is now always there'),
  refused: removed,
  undeclared: removed,
};

/** One gap for all the values that a field gained or lost. */
function withValuesJoined(gaps: readonly Gap[]): Gap[] {
  const values = new Map<string, string[]>();
  for (const { kind, field, what = '' } of gaps) {
    if (kind === 'value') (values.get(field) ?? values.set(field, []).get(field))!.push(what);
  }
  const joined = [...values].map(([field, all]): Gap => {
    const more = all.length - MOST_VALUES_SHOWN;
    const what = [...all.slice(0, MOST_VALUES_SHOWN), ...(more > 0 ? [`${more} more`] : [])].join(' or ');
    return { kind: 'value', field, what: what.replace('a whole number or a fraction', 'a number') };
  });
  return [...joined, ...gaps.filter(({ kind }) => kind !== 'value')];
}

/** The changes to a handler's input or output, in words. */
export function schemaChanges(side: 'input' | 'output', before: JsonObject, after: JsonObject): Verdict[] {
  if (isDeepStrictEqual(before, after)) return [];
  const isInput = side === 'input';
  const read = (gaps: readonly Gap[], reading: Reading): (Verdict & Gap)[] =>
    withValuesJoined(gaps).flatMap((gap) => {
      const verdict = reading[gap.kind]?.(gap.what ?? '');
      return verdict ? { ...gap, ...verdict } : [];
    });
  const all = [
    ...read(gapsBetween(before, after, isInput), isInput ? OLD_INPUT_BEYOND_NEW : OLD_OUTPUT_BEYOND_NEW),
    ...read(gapsBetween(after, before, isInput), isInput ? NEW_INPUT_BEYOND_OLD : NEW_OUTPUT_BEYOND_OLD),
  ];
  if (all.length === 0) return [safe(`the ${side} schema is worded differently`)];

  const broken = new Set(all.filter(({ breaking }) => breaking).map(({ field }) => field));
  // That a field came or went says all there is to say of it.
  const isWhole = ({ kind }: Gap): boolean => kind === 'refused' || kind === 'undeclared';
  const kept = all.filter(({ breaking, field }) => breaking || !broken.has(field));
  const whole = new Set(kept.filter(isWhole).map(({ field }) => field));
  return kept
    .filter((gap) => isWhole(gap) || !whole.has(gap.field))
    .map(({ breaking, field, message }) => ({
      breaking,
      message: `${field === '' ? `the ${side}` : `${side} \`${field}\``} ${message}`,
    }));
}
