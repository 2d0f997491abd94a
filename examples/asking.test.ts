import { expect, onTestFinished, test } from 'vitest';
import { connect, YES } from '../test/support/clients.js';
import { app, approve, orders } from './asking.js';

test('a form, a confirmation, a visit and a signal', async () => {
  onTestFinished(() => app.close());
  const onElicit = ({ mode, message }: any) => {
    orders.paid = mode === 'url';
    return message.startsWith('Send a desk to Elm') ? YES : { action: 'accept', content: { street: 'Elm' } };
  };
  const { call } = await connect('v2 in 2026', await app.listen({ port: 0 }), { onElicit });
  expect((await call('order_desk')).content[0].text).toBe('Ordered');

  const asking = call('ask_for_discount');
  await expect.poll(() => orders.awaitingApproval).toHaveLength(1);
  expect(await approve(orders.awaitingApproval[0]!)).toBe(true);
  expect((await asking).content[0].text).toBe('Granted');
});
