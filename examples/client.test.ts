import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sdkAgent } from '../packages/client/fixtures/agents.js';
import { tempFolder } from '../packages/client/fixtures/files.js';
import { modernServer } from '../packages/client/fixtures/modern-server.js';
import { connect, EVERYTHING, scripted } from '../packages/client/fixtures/servers.js';
import { addUp, pay, refund, tidy } from './client.js';

test('a child process', async () => {
  expect(await addUp(EVERYTHING.command, EVERYTHING.args)).toEqual([
    { type: 'text', text: 'The sum of 2 and 3 is 5.' },
  ]);
});

test('a payment whose server goes away', async () => {
  const server = await modernServer();
  const billing = await connect({ url: server.url });
  const cancel = () => ({ action: 'cancel' as const });
  const first = pay(billing, cancel);
  await expect.poll(() => server.runs.pay).toBe(1);
  await server.stop();
  await expect.poll(() => billing.state).toBe('down');
  expect([await first, await pay(billing, cancel)]).toEqual(['check the ledger', 'try again later']);
  await server.restart();
  expect(await pay(billing, cancel)).toBe('paid');
});

test('a config file', async () => {
  const file = join(tempFolder(), 'mcp.json');
  writeFileSync(file, JSON.stringify({ mcpServers: { good: scripted(), bad: scripted('broken') } }));
  expect(await tidy(file)).toContain('good__echo');
  expect(JSON.parse(readFileSync(file, 'utf8')).mcpServers.bad.disabled).toBe(true);
});

test('an agent', async () => {
  expect(await refund((await sdkAgent('1.0')).url, 'token')).toBe('yes');
});
