import { harness } from 'placard/testing';
import { expect, test, vi } from 'vitest';
import { Payments } from './safe-writes.js';

test('a charge is made once, after a retryable error and a no', async () => {
  const provider = { open: false, charge: vi.fn(async () => 'ch_1') };
  const payments = harness(new Payments(provider), { answers: [false, true] });
  const charge = () => payments.call.charge({ cents: 500, requestId: 'r-1' });
  await expect(charge()).rejects.toThrow('closed');
  provider.open = true;
  await expect(charge()).rejects.toThrow('Declined');
  expect([await charge(), await charge()]).toEqual(['ch_1', 'ch_1']);
  expect(provider.charge.mock.calls).toEqual([[500, expect.stringMatching(/^[\w-]{43}$/)]]);
});
