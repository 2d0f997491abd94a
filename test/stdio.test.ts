import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT, tsxArgs } from './support/processes.js';
import { modernMessage } from './support/wire.js';

function start(script = 'test/fixtures/showcase.ts') {
  const child = spawn(process.execPath, tsxArgs(script), { cwd: ROOT });
  onTestFinished(() => void child.kill('SIGKILL'));
  const replies: any[] = [];
  let stderr = '';
  createInterface(child.stdout).on('line', (line) => replies.push(JSON.parse(line)));
  child.stderr.on('data', (text) => (stderr += text));
  return { child, replies, stderr: () => stderr, exited: once(child, 'close') };
}
const call = (name: string) => JSON.stringify(modernMessage('tools/call', { name }));

test('answers what is under way when stdin closes, keeps stdout clean, and ends', async () => {
  const { child, replies, stderr, exited } = start();
  child.stdin.end(`\r\n${call('chatty')}\r\n${call('numbers')}`);
  expect(await exited).toEqual([0, null]);
  expect(replies.map(({ result }) => result.structuredContent)).toMatchObject([{ transport: 'stdio' }, [1, 2]]);
  expect(stderr()).toContain('not JSON\nnor this');
});

test('a second app.stdio() is refused, so that no call runs twice', async () => {
  const { child, replies, stderr, exited } = start('test/fixtures/stdio-twice.ts');
  child.stdin.end(call('add'));
  await exited;
  expect(replies.map(({ result }) => result.structuredContent)).toEqual([{ count: 1 }]);
  expect(stderr()).toContain('already serves stdio');
});

test('goes on when the client stops reading stderr', async () => {
  const { child, replies, exited } = start();
  child.stderr.destroy();
  for (const count of [1, 2, 3]) {
    child.stdin.write(`${call('chatty')}\n`);
    await expect.poll(() => replies.length >= count || child.exitCode !== null).toBe(true);
  }
  child.stdin.end();
  expect(await exited).toEqual([0, null]);
  expect(replies).toHaveLength(3);
});

test('ends cleanly when stdout breaks', async () => {
  const { child, stderr, exited } = start();
  child.stdout.destroy();
  child.stdin.write(`${call('numbers')}\n`);
  expect([await exited, stderr()]).toEqual([[0, null], '']);
});

test('ends when stdin closes under an open subscription and a question', async () => {
  const { child, replies, exited } = start();
  const opening = {
    protocolVersion: '2025-11-25',
    capabilities: { elicitation: {} },
    clientInfo: { name: 'a', version: '1' },
  };
  const messages = [
    modernMessage('subscriptions/listen', { notifications: { toolsListChanged: true } }),
    { jsonrpc: '2.0', id: 'open', method: 'initialize', params: opening },
    { jsonrpc: '2.0', id: 'ask', method: 'tools/call', params: { name: 'confirmed' } },
  ];
  child.stdin.write(messages.map((message) => `${JSON.stringify(message)}\n`).join(''));
  await expect.poll(() => replies.some(({ method }) => method === 'elicitation/create')).toBe(true);
  child.stdin.end();
  expect(await exited).toEqual([0, null]);
  expect(replies.find(({ id }) => id === 'ask').result._meta['placard/error'].code).toBe('interrupted');
});

test('answers a malformed, a deep and a long line with an error, and goes on', async () => {
  const { child, replies } = start();
  child.stdin.write(`{"oops\n${'['.repeat(11)}${']'.repeat(11)}\n{"id":1}\n${' '.repeat(10_001)}`);
  await expect.poll(() => replies.map(({ error }) => error.code)).toEqual([-32700, -32600, -32600, -32600]);
  child.stdin.write(`rest of it\n${call('numbers')}\n`);
  await expect.poll(() => replies.slice(4)).toMatchObject([{ result: { structuredContent: [1, 2] } }]);
});
