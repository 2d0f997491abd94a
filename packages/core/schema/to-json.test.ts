import fc from 'fast-check';
import { expect, expectTypeOf, test } from 'vitest';
import { toJson, type AsJson } from './index.js';

test('agrees with JSON.stringify on whatever JSON can carry', () => {
  const values = fc.anything({
    values: [
      fc.string(),
      fc.integer(),
      fc.boolean(),
      fc.constantFrom(null, undefined),
      fc.date({ noInvalidDate: true }),
    ],
    withNullPrototype: true,
  });
  fc.assert(
    fc.property(values, (value) => JSON.stringify(toJson([value])) === JSON.stringify([value])),
    { seed: 2027, numRuns: 500 },
  );
});

test('bigints, toJSON and shared objects', () => {
  const shared = { n: 2n ** 70n };
  expect(toJson({ a: shared, b: shared, url: new URL('https://example.com'), gone: undefined })).toStrictEqual({
    a: { n: '1180591620717411303424' },
    b: { n: '1180591620717411303424' },
    url: 'https://example.com/',
  });
  expect(toJson(undefined)).toBeNull();
});

test('a key named __proto__ stays data', () => {
  const json = toJson(JSON.parse('{"__proto__":{"admin":true}}'));
  expect(Object.getPrototypeOf(json)).toBe(Object.prototype);
  expect(JSON.stringify(json)).toBe('{"__proto__":{"admin":true}}');
});

test.each([
  ['Map', new Map()],
  ['Set', new Set()],
  ['function', () => 1],
  ['symbol', Symbol('s')],
  ['NaN', Number.NaN],
  ['Infinity', Infinity],
  ['invalid Date', new Date(Number.NaN)],
  ['Promise', Promise.resolve()],
  ['Uint8Array', Buffer.from('a')],
  ['Error', new Error('a')],
])('%s is refused by field', (name, value) => {
  expect(() => toJson({ rows: [{ value }] })).toThrow(TypeError);
  expect(() => toJson({ rows: [{ value }] })).toThrow(new RegExp(`^rows\\[0\\]\\.value is .*${name}`));
});

test('cycles and endless nesting are refused', () => {
  const row: any = { parent: {} };
  row.parent.child = row;
  expect(() => toJson(row)).toThrow('parent.child refers to itself');
  expect(() => toJson(JSON.parse('['.repeat(5000) + ']'.repeat(5000)))).toThrow('nests deeper than 256');
});

test('AsJson', () => {
  expectTypeOf<AsJson<{ at: Date; n?: bigint; rows: readonly { at: Date | null }[]; any: unknown }>>().toEqualTypeOf<{
    at: string;
    n?: string;
    rows: { at: string | null }[];
    any: unknown;
  }>();
});
