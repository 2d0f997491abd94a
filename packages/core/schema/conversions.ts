import { regexes } from 'zod/v4/core';
import { isDeeperThan } from '../json.js';
import { MAX_BIGINT_DIGITS } from './adapter.js';
import { jsonTypeOf, type Form, type Shape } from './shape.js';
import type { Walk } from './walk.js';

const MAX_JSON_STRING_DEPTH = 64;
// A time without an offset names no instant: it would be read in the server's own zone.
const TIME = /^(?:[Tt ](?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?:[Zz]|[+-](?:[01]\d|2[0-3]):?[0-5]\d))?$/;
const DIGITS = new RegExp(`^-?\\d{1,${MAX_BIGINT_DIGITS}}$`);
const DECIMAL = /^[+-]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?$/i;

const EXPECTED = {
  date: 'Expected an ISO 8601 date and time with an offset, such as 2026-03-01T09:00:00Z',
  bigint: `Expected a whole number written as a string of at most ${MAX_BIGINT_DIGITS} digits, such as "9007199254740993"`,
};

/** Converts what a caller sends in place of a Date, a bigint, an object or an array, and under `fromText` a scalar. */
export function conversionFor(shape: Shape, fromText: boolean): Walk | undefined {
  const native = shape.find((form) => form.native)?.native as keyof typeof EXPECTED | undefined;
  const texts = shape.filter((form) => form.takes('string') && !form.native);
  const takes = (type: string): boolean => shape.some((form) => form.takes(type));
  const readsJson = texts.length === 0 && (takes('object') || takes('array'));
  const readsScalars = fromText && (takes('number') || takes('boolean'));
  if (!native && !readsJson && !readsScalars) return undefined;
  const readers = shape.filter((form) => form.takes('string')).map(readerOf);
  const refusesArrays = takes('object') && !takes('array');
  const numbersAreBigints = !takes('number') && shape.some((form) => form.native === 'bigint');

  return (value, problems) => {
    if (typeof value === 'number' && numbersAreBigints) {
      if (Number.isSafeInteger(value)) return BigInt(value);
      problems.push({ path: [], message: EXPECTED.bigint });
    }
    // Valibot would read an array as an object.
    if (refusesArrays && Array.isArray(value)) problems.push({ path: [], message: 'Expected an object, not an array' });
    if (typeof value !== 'string') return value;
    for (const read of readers) {
      const result = read(value);
      if (result !== undefined) return result;
    }
    const parsed = (readsScalars ? readScalar(value) : undefined) ?? (readsJson ? readJson(value) : undefined);
    if (parsed === undefined || !takes(jsonTypeOf(parsed))) {
      if (native && texts.length === 0) problems.push({ path: [], message: EXPECTED[native] });
      return value;
    }
    if (!isDeeperThan(parsed, MAX_JSON_STRING_DEPTH)) return parsed;
    problems.push({ path: [], message: `The JSON in this string nests deeper than ${MAX_JSON_STRING_DEPTH} levels` });
    return value;
  };
}

/** Brings back the dates and bigints of JSON that was made from them. */
export function revivalFor(shape: Shape): Walk | undefined {
  if (!shape.some((form) => form.native)) return undefined;
  const readers = shape.filter((form) => form.takes('string')).map(readerOf);
  return (value) =>
    typeof value === 'string' ? (readers.map((read) => read(value)).find((x) => x !== undefined) ?? value) : value;
}

/** What a string means in this form, or undefined if it cannot be one. */
function readerOf(form: Form): (text: string) => unknown {
  if (form.native === 'date') return readDate;
  if (form.native === 'bigint') return (text) => (DIGITS.test(text) ? BigInt(text) : undefined);
  const patterns = form.all('pattern').map((source) => new RegExp(source as string));
  return (text) => ((form.values?.includes(text) ?? patterns.every((test) => test.test(text))) ? text : undefined);
}

function readDate(text: string): Date | undefined {
  return regexes.date.test(text.slice(0, 10)) && TIME.test(text.slice(10))
    ? new Date(text.toUpperCase().replace(' ', 'T'))
    : undefined;
}

function readScalar(given: string): number | boolean | undefined {
  const text = given.trim().toLowerCase();
  if (text === 'true' || text === 'false') return text === 'true';
  const number = DECIMAL.test(text) ? Number(text) : Number.NaN;
  const losesDigits = /^[+-]?\d+$/.test(text) && !Number.isSafeInteger(number);
  return Number.isFinite(number) && !losesDigits ? number : undefined;
}

function readJson(text: string): unknown {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
