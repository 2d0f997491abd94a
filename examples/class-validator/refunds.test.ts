import { harness } from 'placard/testing';
import { expect, onTestFinished, test } from 'vitest';
import { Refunds } from './refunds.js';

test('a DTO is named in the decorator, or taken from the parameter', async () => {
  const refunds = harness(new Refunds());
  onTestFinished(() => refunds.close());
  const request = { bought: '2026-03-01T09:00:00Z', lines: [{ sku: 'tea', amount: 20_000 }] };
  expect(await refunds.callTool('quote', request)).toEqual({ total: 20_000, reason: 'other' });
  expect(await refunds.callTool('needs_approval', request)).toBe(true);
  await expect(refunds.callTool('needs_approval', { ...request, lines: [{ sku: 'tea', amount: 0 }] })).rejects.toThrow(
    'lines[0].amount',
  );
});
