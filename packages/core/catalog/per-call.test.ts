import { createApp, perCall, Tool } from 'placard';
import { expect, test } from 'vitest';

class Ledger {
  @Tool({ resumable: true })
  transfer() {}
}

test('a resumable method is refused where a crash would roll its steps back', async () => {
  const start = (dispose?: () => void) =>
    createApp({
      name: 'test',
      version: '1.0.0',
      description: 'A test',
      store: 'memory',
      services: [perCall(Ledger, { create: () => new Ledger(), dispose })],
    });
  expect(() => start(() => {})).toThrow(/Ledger\.transfer: `resumable` cannot go with/);
  await expect(start().close()).resolves.toBeUndefined();
});
