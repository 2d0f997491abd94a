import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../test/support/clients.js';
import { app } from './handlers.js';

test('the library serves each kind of handler', async () => {
  onTestFinished(() => app.close());
  const { client, call } = await connect('v2 in 2026', await app.listen({ port: 0 }));
  const book = { isbn: '978-0', title: 'Ledgers for Poets', added: '2026-03-01T00:00:00.000Z' };
  expect((await call('find_book', { words: 'Poets' })).structuredContent).toEqual(book);
  expect((await call('find_book', { words: 'Cats' })).content[0].text).toBe('No title has "Cats"');
  expect((await call('draw_shelves')).content.map(({ type }: any) => type)).toEqual(['text', 'image', 'resource_link']);

  const [listed] = (await client.listResources()).resources;
  expect((await client.readResource({ uri: listed!.uri })).contents).toMatchObject([{ text: JSON.stringify(book) }]);
  const { messages } = await client.getPrompt({ name: 'review', arguments: { isbn: '978-0', tone: 'kind' } });
  expect(messages.map(({ role }) => role)).toEqual(['user', 'user', 'assistant']);
  const { completion } = await client.complete({
    ref: { type: 'ref/prompt', name: 'review' },
    argument: { name: 'isbn', value: '9' },
  });
  expect(completion.values).toEqual(['978-0']);
});
