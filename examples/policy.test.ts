import { harness } from 'placard/testing';
import { expect, test } from 'vitest';
import { options, trail } from './policy.js';

test('each guard does its part, and the audit sees it', async () => {
  const customer = harness(options, { as: { id: 'c', tenant: 'acme', scopes: ['accounts:write'] } });
  const staff = customer.as({ id: 's', scopes: ['accounts:write'], claims: { staff: true } });
  expect([(await customer.list()).tools, (await staff.list()).tools]).toEqual([
    ['balance'],
    ['balance', 'close_books'],
  ]);
  expect(await customer.callTool('balance', { tenant: 'acme' })).toBe('acme has 100');
  await expect(customer.callTool('balance', { tenant: 'other' })).rejects.toThrow('You may not');
  await expect(customer.callTool('close_books')).rejects.toThrow('Unknown tool');
  expect(trail.map(({ outcome }) => outcome)).toEqual(['ok', 'forbidden', 'not_found']);
});
