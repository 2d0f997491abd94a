import { readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { serverLog, tempFolder } from '../fixtures/files.js';
import { modernServer } from '../fixtures/modern-server.js';
import { EVERYTHING, isRunning, scripted, textOf } from '../fixtures/servers.js';
import { McpServerManager } from '../index.js';
import type { ManagerOptions } from '../index.js';

async function open(options: ManagerOptions) {
  const manager = await McpServerManager.open({
    configure: () => ({ stderr: 'ignore', backoff: { minMs: 10 } }),
    ...options,
  });
  onTestFinished(() => manager.close());
  const states = () => Object.fromEntries(manager.status().map(({ name, state }) => [name, state]));
  const pid = async (server: string) => Number(textOf(await manager.callTool(`${server}__pid`)));
  return { manager, states, pid };
}

function write(file: string, mcpServers: object) {
  writeFileSync(`${file}.new`, `// mine\n${JSON.stringify({ mcpServers }, null, 2)}`);
  renameSync(`${file}.new`, file);
}

test('servers that hang, crash or are written wrongly hold up no other', async () => {
  const file = join(tempFolder(), 'mcp.json');
  const log = serverLog();
  write(file, {
    hung: { ...scripted('mute'), env: log.env },
    broken: scripted('broken'),
    wrong: { args: [] },
    off: { ...scripted(), disabled: true },
    everything: EVERYTHING,
    local: { ...scripted(), env: log.env, disabledTools: ['flood'], autoApprove: ['flood'] },
    remote: { url: (await modernServer()).url, tools: ['ask'] },
  });
  const { manager, states } = await open({ file });
  await expect.poll(states).toEqual({
    hung: 'connecting',
    broken: 'down',
    wrong: 'invalid',
    off: 'disabled',
    everything: 'connected',
    local: 'connected',
    remote: 'connected',
  });
  expect(manager.status()[2]?.error).toBe('it needs "command" or "url"');
  expect(manager.tools.map(({ name }) => name).filter((name) => /echo|remote|flood/.test(name))).toEqual([
    'everything__echo',
    'local__echo',
    'remote__ask',
  ]);
  expect(textOf(await manager.callTool('everything__echo', { message: 'a' }))).toBe('Echo: a');
  await expect(manager.callTool('local__flood')).rejects.toMatchObject({ code: 'not_found' });
  await manager.close();
  expect(log.pids().map(isRunning)).toEqual([false, false]);
});

test('a server that is killed or stops answering is started again', async () => {
  const log = serverLog();
  const { manager, pid } = await open({
    servers: { a: { ...scripted(), env: log.env } },
    health: { intervalMs: 50, timeoutMs: 1000 },
  });
  await manager.settled();
  process.kill(await pid('a'), 'SIGKILL');
  await expect.poll(() => log.pids().length).toBe(2);
  await manager.callTool('a__freeze');
  await expect.poll(() => log.pids().map(isRunning)).toEqual([false, false, true]);
  expect(await pid('a')).toBe(log.pids()[2]);
  await manager.restart('a');
  await manager.settled();
  expect(log.pids().map(isRunning)).toEqual([false, false, false, true]);
});

test('add, update, disable, enable, remove and save', async () => {
  const file = join(tempFolder(), 'new', 'mcp.json');
  await expect(McpServerManager.open({ file })).rejects.toThrow('no such file');
  const { manager, states, pid } = await open({ file, create: true, inputs: { key: 's3cret' } });
  manager.add('a', { ...scripted(), autoApprove: ['pid'] });
  manager.add('b', scripted());
  expect(() => manager.add('a', scripted())).toThrow('already');
  expect(() => manager.add('c', { url: 'ftp://a' })).toThrow('The server "c": `url` must start');
  expect(() => manager.disable('c')).toThrow('no server "c"');
  await manager.settled();
  const [a, b] = [await pid('a'), await pid('b')];

  manager.update('b', { note: 'mine' });
  manager.update('a', { env: { KEY: '${input:key}' } });
  await manager.settled();
  expect(JSON.parse(textOf(await manager.callTool('a__echo'))).env.KEY).toBe('s3cret');
  expect(await pid('b')).toBe(b);
  manager.disable('a');
  manager.remove('b');
  expect(manager.tools).toEqual([]);
  await expect.poll(() => [a, b].some(isRunning)).toBe(false);

  await manager.save();
  expect(JSON.parse(readFileSync(file, 'utf8'))).toEqual({
    mcpServers: { a: { ...scripted(), autoApprove: ['pid'], env: { KEY: '${input:key}' }, disabled: true } },
  });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  manager.enable('a');
  await expect.poll(states).toEqual({ a: 'connected' });
});

test('watching follows the file, survives a broken save, and keeps both sides of a change', async () => {
  const file = join(tempFolder(), 'mcp.json');
  write(file, { a: scripted(), b: scripted() });
  const logger = { debug() {}, info() {}, error() {}, warn: vi.fn() };
  const { manager, states, pid } = await open({ file, watch: true, logger });
  await manager.settled();
  const a = await pid('a');
  manager.add('mine', scripted());

  writeFileSync(file, '{"mcpServers": {');
  await expect.poll(() => logger.warn.mock.lastCall?.[1]).toContain('The servers stay as they are');
  write(file, { a: scripted(), c: scripted() });
  await expect.poll(states).toEqual({ a: 'connected', c: 'connected', mine: 'connected' });
  expect(await pid('a')).toBe(a);

  write(file, { a: scripted(), d: scripted() });
  await manager.save();
  expect(Object.keys(states())).toEqual(['a', 'd', 'mine']);
  expect(readFileSync(file, 'utf8')).toMatch(/^\/\/ mine[^]*"d"[^]*"mine"/);
});
