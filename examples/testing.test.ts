import { harness } from 'placard/testing';
import { expect, test } from 'vitest';
import { Library } from './handlers.js';
import { Accounts } from './policy.js';
import { Payments } from './safe-writes.js';

test('calls are typed, and take the real pipeline', async () => {
  const library = harness(new Library());
  const book = await library.call.findBook({ words: 'Poets' });
  expect(book.added).toEqual(new Date('2026-03-01'));
  expect(book).not.toHaveProperty('costPrice');

  await library.call.drawShelves();
  expect(library.progress).toEqual([{ progress: 1, total: 2, message: 'Drawing' }]);
});

test('the policy applies', async () => {
  const clerk = harness(new Accounts(), { as: { id: 'clerk', tenant: 'acme', scopes: ['accounts:read'] } });
  expect(await clerk.call.balance({ tenant: 'acme' })).toBe('acme has 100');

  const guest = clerk.as({ id: 'guest', scopes: [] });
  await expect(guest.call.balance({ tenant: 'acme' })).rejects.toMatchObject({ code: 'insufficient_scope' });
});

test('a key outlasts a restart', async () => {
  const payments = harness(new Payments({ open: true, charge: async () => 'ch_1' }), { answers: [true] });
  await payments.call.charge({ cents: 500, requestId: 'r-1' });
  await payments.restart();
  expect(await payments.call.charge({ cents: 500, requestId: 'r-1' })).toBe('ch_1');
  expect(payments.questions).toMatchObject([{ kind: 'confirm', message: 'Charge 500 cents?' }]);
});
