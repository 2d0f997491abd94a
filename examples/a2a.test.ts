import { expect, onTestFinished, test } from 'vitest';
import { saidBy, wire } from '../test/a2a/support.js';
import { serveShop } from './a2a.js';

test('a guess starts a read-only skill at once, and any other after a dialogue', async () => {
  const { app, url } = await serveShop({ store: 'memory', logger: false });
  onTestFinished(() => app.close());
  const { send, answer } = wire(url, null);
  expect((await send('where is A-3?')).artifacts[0].parts).toEqual([{ text: 'A-3 is on its way' }]);

  const task = await send('Please return order A-3');
  expect(saidBy(task)).toBe('Do you want "return" (Books a return)?\nReply "yes" or "no".');
  expect(saidBy(await answer(task, 'yes'))).toBe('return needs:\n- reason: Why it is coming back');
  expect(saidBy(await answer(task, 'Too small'))).toContain('Collect A-3 tomorrow?');
  const { artifacts } = await answer(task, 'yes');
  expect(artifacts[0].parts[0].data).toEqual({ orderId: 'A-3', reason: 'Too small', status: 'booked' });
});
