import { harness } from 'placard/testing';
import { expect, test } from 'vitest';
import { Greeter } from './greeter.js';

const greeter = harness(new Greeter());

test('greets in the language that is asked for', async () => {
  expect(await greeter.call.greet({ name: 'Ada', language: 'en' })).toEqual({ text: 'Hello, Ada!' });
  expect(await greeter.call.greet({ name: 'Ada', language: 'es' })).toEqual({ text: 'Hola, Ada!' });
});

test('refuses an empty name, and says which field is wrong', async () => {
  await expect(greeter.call.greet({ name: '', language: 'en' })).rejects.toThrow('name');
});
