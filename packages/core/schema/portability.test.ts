import { expect, test } from 'vitest';
import { z } from 'zod';
import { compileInput, portabilityProblems, type JsonSchema } from './index.js';

const found = (schema: JsonSchema) =>
  portabilityProblems(schema).map(({ client, field }) => `${client} ${field}`.trim());
const object = (properties: JsonSchema): JsonSchema => ({ type: 'object', properties });
const tree: z.ZodType = z.object({ children: z.array(z.lazy(() => tree)) });

test.each<[string, JsonSchema, string[]]>([
  ['a root that is no object', { type: 'string' }, ['Claude', 'OpenAI', 'Gemini']],
  ['a union at the root', { ...object({}), anyOf: [{ required: ['a'] }] }, ['Claude', 'OpenAI']],
  [
    'names',
    object({ 'page[size]': {}, 'dry-run': {}, fine_1: {} }),
    ['Claude page[size]', 'Gemini page[size]', 'Gemini dry-run'],
  ],
  ['an array without items', object({ a: object({ b: { type: 'array' } }) }), ['OpenAI a.b']],
  ['a draft 7 tuple', object({ a: { type: 'array', items: [{}] } }), ['Claude a', 'OpenAI a', 'Gemini a']],
  ['an outside reference', object({ a: { $ref: 'other.json' } }), ['Claude a', 'OpenAI a', 'Gemini a']],
  ['an enum of objects', object({ a: { enum: [{}] } }), ['Gemini a']],
  ['required recursion', compileInput(z.object({ tree })).jsonSchema, ['Gemini __schema0.children']],
  ['1,000 enum values', object({ a: { enum: Array.from({ length: 1000 }, (_, n) => n) } }), []],
  ['1,001 enum values', object({ a: { enum: Array.from({ length: 1001 }, (_, n) => n) } }), ['OpenAI']],
  ['10 levels', Array.from({ length: 10 }).reduce<JsonSchema>((a) => object({ a }), {}), []],
  ['11 levels', Array.from({ length: 11 }).reduce<JsonSchema>((a) => object({ a }), {}), ['OpenAI']],
])('%s', (_name, schema, expected) => {
  expect(found(schema)).toEqual(expected);
});
