import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connect, YES } from '../test/support/clients.js';

test('the first sample makes a refund once, on the default store', async () => {
  const data = mkdtempSync(join(tmpdir(), 'placard-readme-'));
  vi.stubEnv('PLACARD_DATA_DIR', data).stubEnv('PORT', '0');
  const { app } = await import('./readme.js');
  onTestFinished(() => app.close().then(() => rmSync(data, { recursive: true })));
  const onElicit = vi.fn(() => YES);
  const { call } = await connect('v2 in 2026', await app.listen({ port: 0 }), { onElicit });
  const refund = async () =>
    (await call('create_refund', { invoiceId: 'INV-1', amount: 5, requestId: 'r-1' })).content[0].text;
  expect([await refund(), await refund(), onElicit.mock.calls.length]).toEqual(['Refunded 5', 'Refunded 5', 1]);
});
