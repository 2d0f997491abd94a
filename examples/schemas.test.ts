import { expect, test } from 'vitest';
import { serve } from '../test/support/apps.js';
import { CLIENTS, connect } from '../test/support/clients.js';
import { Invoices } from './schemas.js';

test.each(CLIENTS)('%s uses a tool of each library', async (kind) => {
  const { client, call } = await connect(kind, await serve({ services: [new Invoices()] }));
  const textOf = async (name: string, args: object) => (await call(name, args)).content[0].text;
  expect((await client.listTools()).tools).toHaveLength(4);

  const invoice = await call('get_invoice', { id: 'INV-1' });
  expect(invoice.structuredContent).toEqual({
    id: 'INV-1',
    issued: '2026-03-01T09:00:00.000Z',
    total: '9007199254740993',
  });
  expect(JSON.parse(invoice.content[0].text)).toEqual(invoice.structuredContent);
  expect(await textOf('reminder', { id: 'INV-1', sendAt: '2026-04-01T00:00:00Z' })).toBe('INV-1 is due in 2026');
  expect(await textOf('dispute', { id: 'INV-1', reason: 'whim' })).toMatch(/^Invalid arguments: reason: /);
  expect(await textOf('count', { from: '2026-01-01T00:00:00Z' })).toBe('1');
});
