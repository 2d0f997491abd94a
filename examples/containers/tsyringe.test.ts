import 'reflect-metadata';
import { types } from 'node:util';
import { Client, InMemoryTransport } from '@modelcontextprotocol/client';
import { harness } from 'placard/testing';
import { container, delay } from 'tsyringe';
import { expect, onTestFinished, test } from 'vitest';
import { Quotes, shop } from './tsyringe.js';

test('serves a singleton, and an instance from a child container for each call', async () => {
  const app = shop();
  onTestFinished(() => app.close());
  for (const tenant of ['north', 'south']) {
    const [near, far] = InMemoryTransport.createLinkedPair();
    await app.connect(far, { principal: { id: 'clerk', tenant } });
    const client = new Client({ name: 'test', version: '1.0.0' });
    await client.connect(near);
    const quote = await client.callTool({ name: 'quote', arguments: { sku: 'tea' } });
    expect(quote.structuredContent).toEqual({ price: 300 });
    expect((await client.callTool({ name: 'account' })).content).toEqual([{ type: 'text', text: tenant }]);
  }
});

test('serves the proxy that `delay` gives', async () => {
  const proxy = container.resolve<Quotes>(delay(() => Quotes));
  expect(types.isProxy(proxy)).toBe(true);
  const quotes = harness(proxy);
  onTestFinished(() => quotes.close());
  expect(await quotes.call.quote({ sku: 'tea' })).toEqual({ price: 300 });
});
