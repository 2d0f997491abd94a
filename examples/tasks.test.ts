import { harness } from 'placard/testing';
import { expect, test } from 'vitest';
import { Payroll } from './tasks.js';

test('after a restart, only the step that was under way runs again, with the same reference', async () => {
  const sent: [string, string][] = [];
  const pay = (payee: string, reference: string) =>
    new Promise<void>((paid) => sent.push([payee, reference]) !== 2 && paid());
  const payroll = harness(new Payroll({ payees: async () => ['a', 'b', 'c'], pay }));
  const paying = payroll.call.payAll();
  await expect.poll(() => sent).toHaveLength(2);
  await payroll.restart();
  expect(await paying).toBe('Paid 3');
  expect(sent.map(([payee]) => payee)).toEqual(['a', 'b', 'b', 'c']);
  expect(sent[2]).toEqual(sent[1]);
});
