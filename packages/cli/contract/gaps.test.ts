import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { mapNodes } from '../../core/schema/nodes.js';
import { schemaChanges } from './schema-changes.js';

const NAMES = ['a', 'b', 'c'];
const SCALARS = [null, true, false, -1, 0, 0.5, 1, 2, 2.5, 3, 4, '', 'a', 'ab', 'b', 'abc', '😀'];
const TYPES = ['string', 'number', 'integer', 'boolean', 'null', 'array', 'object'];
const scalar = fc.constantFrom(...SCALARS);
const size = fc.integer({ min: 0, max: 3 });
const limit = fc.constantFrom(-1, 0, 0.5, 1, 2, 3);
const someOf = (fields: Record<string, fc.Arbitrary<unknown>>, type?: string) =>
  fc
    .tuple(fc.record(fields), fc.subarray(Object.keys(fields), { maxLength: Math.min(2, Object.keys(fields).length) }))
    .map(([all, kept]) => ({ ...(type && { type }), ...Object.fromEntries(kept.map((key) => [key, all[key]])) }));

const leaf: fc.Arbitrary<any> = fc.oneof(
  fc.constantFrom({}, { type: 'boolean' }, { type: 'null' }, { type: 'string', nullable: true }),
  fc.record({ type: fc.subarray(TYPES, { minLength: 1, maxLength: 3 }) }),
  fc.record({ enum: fc.uniqueArray(scalar, { minLength: 1, maxLength: 4 }) }),
  fc.record({ const: scalar }),
  someOf({ minLength: size, maxLength: size, pattern: fc.constantFrom('^a', 'b$') }, 'string'),
  ...['number', 'integer'].map((type) =>
    someOf(
      {
        minimum: limit,
        maximum: limit,
        exclusiveMinimum: limit,
        exclusiveMaximum: limit,
        multipleOf: fc.constantFrom(0.5, 1, 2, 4),
      },
      type,
    ),
  ),
);

function schemaOf(depth: number): fc.Arbitrary<any> {
  if (depth === 0) return leaf;
  const inner = schemaOf(depth - 1);
  const member = fc.oneof({ weight: 8, arbitrary: inner }, fc.constant({ $ref: '#' }));
  const list = fc.array(inner, { minLength: 1, maxLength: 3 });
  const merged = (...parts: fc.Arbitrary<object>[]) => fc.tuple(...parts).map((all) => Object.assign({}, ...all));
  const object = merged(
    fc.record({
      properties: fc.dictionary(fc.constantFrom(...NAMES), member),
      required: fc.subarray(NAMES, { maxLength: 1 }),
    }),
    someOf({ additionalProperties: fc.oneof(fc.constant(false), inner) }, 'object'),
  );
  const tagged = (tag: string) =>
    object.map((one) => ({ ...one, properties: { ...one.properties, a: { const: tag } }, required: ['a'] }));
  const rare = someOf({
    not: inner,
    contains: inner,
    minProperties: size,
    maxProperties: size,
    propertyNames: fc.record({ enum: fc.subarray(NAMES, { minLength: 1 }) }),
    patternProperties: fc.record({ '^[cd]': inner }),
    unevaluatedProperties: fc.constant(false),
  });
  return fc.oneof(
    leaf,
    { weight: 3, arbitrary: object },
    someOf({ items: member, prefixItems: list, minItems: size, maxItems: size, uniqueItems: fc.boolean() }, 'array'),
    fc.record({ anyOf: list }),
    fc.record({ oneOf: fc.oneof(list, fc.tuple(tagged('a'), tagged('b'))) }),
    fc.record({ allOf: list }),
    merged(object, rare),
  );
}

/** Two unrelated schemas are rarely compatible, so the second is the first with one node edited. */
const edit = fc.record({
  at: fc.nat(),
  how: fc.nat(7),
  pick: fc.nat(),
  other: schemaOf(1),
  name: fc.constantFrom(...NAMES),
});
function edited(schema: any, { at, how, pick, other, name }: any) {
  let count = 0;
  mapNodes(schema, (node) => (count++, node));
  let index = 0;
  return mapNodes(schema, (node: any) => {
    if (index++ !== at % count) return node;
    const keys = Object.keys(node);
    const { [keys[pick % keys.length] ?? '']: _dropped, ...fewer } = node;
    const nudged = Object.entries(node).map(([key, x]) => [key, /^(ex|m[ai])/.test(key) ? Number(x) + 1 : x]);
    const edits = [
      fewer,
      other,
      { ...node, ...other },
      { anyOf: [node, other] },
      { allOf: [node, other] },
      { ...node, properties: { ...node.properties, [name]: other } },
      { ...node, required: [name] },
      Object.fromEntries(nudged),
    ];
    const { nullable, ...result } = edits[how];
    return nullable && result.type === 'string' ? edits[how] : result;
  });
}

const valueOf = (depth: number): fc.Arbitrary<unknown> =>
  depth === 0
    ? scalar
    : fc.oneof(scalar, fc.array(valueOf(depth - 1), { maxLength: 4 }), {
        weight: 3,
        arbitrary: fc.dictionary(fc.constantFrom(...NAMES, 'd'), valueOf(depth - 1), {
          maxKeys: 3,
          noNullPrototype: true,
        }),
      });
const VALUES = [
  ...SCALARS,
  ...fc.sample(valueOf(1), { seed: 1, numRuns: 800 }),
  ...fc.sample(valueOf(2), { seed: 2, numRuns: 800 }),
];

const ajv = new Ajv2020({ strict: false, validateSchema: false, addUsedSchema: false, code: { optimize: false } });
const validatorOf = (schema: object) => ajv.compile({ $id: 'https://example.com/schema', ...schema });
/** Callers send no field that an object neither lists nor makes room for. */
const asSent = (schema: any) =>
  mapNodes(schema, (node) =>
    node.properties && !node.patternProperties ? { additionalProperties: false, ...node } : node,
  );

describe('a change that is judged safe, checked with Ajv', () => {
  test.each([
    ['input', 'never refuses an input that was valid'],
    ['output', 'never admits an output that was not'],
  ] as const)('to an %s %s', (side, _promise) => {
    let proven = 0;
    const holds = (original: any, change: any, isUndone: boolean) => {
      const changed = edited(original, change);
      const [before, after] = isUndone ? [changed, original] : [original, changed];
      if (JSON.stringify(before) === JSON.stringify(after)) return;
      if (schemaChanges(side, before, after).some(({ breaking }) => breaking)) return;
      const inner = (side === 'input' ? [before, asSent(before)] : [after]).map(validatorOf);
      const outer = validatorOf(side === 'input' ? after : before);
      const valid = VALUES.filter((value) => inner.every((validate) => validate(value)));
      expect(valid.find((value) => !outer(value))).toBeUndefined();
      if (valid.length > 0) proven++;
    };
    const numRuns = Number(process.env.PROPERTY_RUNS ?? 600);
    fc.assert(fc.property(schemaOf(2), edit, fc.boolean(), holds), { seed: 7, numRuns });
    // A comparison that called everything breaking would pass the above.
    expect(proven).toBeGreaterThan(numRuns / 5);
  });
});

test.each(['number', 'integer'])('every pair of bounds on the type %s is judged exactly as Ajv has it', (type) => {
  const values = Array.from({ length: 25 }, (_, index) => index / 4 - 3);
  const schemas = ['minimum', 'exclusiveMinimum', 'maximum', 'exclusiveMaximum']
    .flatMap((keyword) => [-1, -0.5, 0, 0.5, 1].map((bound) => ({ type, [keyword]: bound })))
    .map((schema) => ({ schema, validate: validatorOf(schema) }));
  const misjudged = schemas.flatMap((before) =>
    schemas.flatMap((after) => {
      const refusesMore = values.some((value) => before.validate(value) && !after.validate(value));
      const isBreaking = schemaChanges('input', before.schema, after.schema).some(({ breaking }) => breaking);
      return isBreaking === refusesMore ? [] : [[before.schema, after.schema]];
    }),
  );
  expect(misjudged).toEqual([]);
});

describe('hard schemas', () => {
  const verdicts = (before: any, after: any) => schemaChanges('input', before, after).map(({ message }) => message);

  test('a change behind a reference in a keyword that is not judged is seen', () => {
    const schema = (type: string) => ({ not: { $ref: '#/$defs/x' }, $defs: { x: { type } } });
    expect(verdicts(schema('string'), schema('null'))).toEqual(['the input changed in `not`, which cannot be judged']);
  });

  test('an overlapping branch added to oneOf refuses what now fits two', () => {
    const before = { oneOf: [{ type: 'integer' }, { type: 'string' }] };
    expect(verdicts(before, { oneOf: [...before.oneOf, { type: 'number' }] })).toEqual([
      'the input changed in `oneOf`, which cannot be judged',
    ]);
  });

  const doubling = (type: string | string[], more = {}) => {
    const level = (n: number) => ({
      properties: { l: { $ref: `#/$defs/${n}` }, r: { $ref: `#/$defs/${n}` }, ...more },
    });
    const $defs = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [n, level(n + 1)]));
    return { ...level(0), $defs: { ...$defs, 40: { type } } };
  };

  test('references that double at each level are compared once each', () => {
    const found = verdicts(doubling('string'), doubling(['string', 'null']));
    expect(found).toContain(`input \`${'l.'.repeat(40)}l\` now also takes null`);
    expect(found.length).toBeLessThan(1000);
  });

  test('when they also lead back to the root, the change cannot be judged', () => {
    const up = { up: { $ref: '#' } };
    expect(verdicts(doubling('string', up), doubling(['string', 'null'], up))).toEqual([
      'the input changed in a schema of this size, which cannot be judged',
    ]);
  });

  test.each([{ type: 'Number' }, { enum: 'a' }])('a damaged record, %j, does not make a change safe', (a) => {
    expect(verdicts({ properties: { a } }, { properties: { a: { type: 'null' } } })).toEqual([
      'input `a` changed in a part that is not valid JSON Schema, which cannot be judged',
    ]);
  });

  test('many lost values make one short line', () => {
    const values = Array.from({ length: 5000 }, (_, index) => index);
    expect(verdicts({ enum: values }, { enum: values.slice(10) })).toEqual([
      'the input no longer takes 0 or 1 or 2 or 3 or 4 or 5 or 6 or 7 or 2 more',
    ]);
  });
});
