import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { inspect } from 'node:util';
import { afterEach, expect, it, vi } from 'vitest';
import { failureOf, open, tempFolder } from './fixtures/helpers.js';
import { locate, MEMORY } from './location.js';

const argv = process.argv;
afterEach(() => {
  process.argv = argv;
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

it('makes one default file for each app, also for an empty setting', async () => {
  const folder = tempFolder();
  vi.stubEnv('PLACARD_DATA_DIR', folder);
  for (const settings of [{}, { store: '' }, { store: ' ', redis: '' }, { app: '../a/b' }, { app: '../a:b' }])
    await open(settings);
  const files = readdirSync(folder).filter((name) => name.endsWith('.db'));
  expect(files.map((name) => name.replace(/-\w{16}\.db$/, '')).sort()).toEqual(['___a_b', '___a_b', 'billing']);
});

it('knows a project by its script, or by the working folder when an installed tool runs', () => {
  const root = tempFolder();
  for (const file of ['a/package.json', 'a/src/main.js', 'a/node_modules/tool/cli.js', 'b/package.json', 'b/main.js']) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), '');
  }
  const fileFor = (script: string, cwd: string) => {
    process.argv = ['node', join(root, script)];
    vi.spyOn(process, 'cwd').mockReturnValue(join(root, cwd));
    return locate(undefined, 'billing');
  };
  const file = fileFor('a/src/main.js', 'a');
  expect([fileFor('a/src/main.js', 'b'), fileFor('a/node_modules/tool/cli.js', 'a/src')]).toEqual([file, file]);
  expect(fileFor('b/main.js', 'a')).not.toBe(file);
  expect(fileFor('a/node_modules/tool/cli.js', 'b')).toBe(fileFor('b/main.js', 'b'));
});

it('has no default in production, and says what to write', async () => {
  vi.stubEnv('NODE_ENV', 'production');
  for (const store of [undefined, '']) expect((await failureOf(open({ store }))).message).toMatch(/store: 'postgres:/);
  expect(locate('memory', 'billing')).toBe(MEMORY);
});

it.each([
  [':memory:', MEMORY],
  ['Memory\r\n', MEMORY],
  ['data/runs.db', resolve('data/runs.db')],
  ['C:\\data\\runs.db', resolve('C:\\data\\runs.db')],
  [' PostgreSQL://db/x\n', { url: 'PostgreSQL://db/x' }],
])('reads %j', (option, place) => {
  expect(locate(option, 'billing')).toEqual(place);
});

it.each([
  [{ store: 'mysql://root:hunter2@127.0.0.1/x' }, /starts with "mysql:"/],
  [{ store: 'file:runs.db' }, /starts with "file:"/],
  [{ store: '"postgres://u:hunter2@127.0.0.1/x"' }, /Remove the quotes/],
  [{ store: 'host=127.0.0.1 password=hunter2' }, /connection string/],
  [{ store: '~/runs.db' }, /only a shell expands/],
  [{ store: '${DATABASE_URL}' }, /only a shell expands/],
  [{ store: true }, /is a boolean/],
  [{ store: 'postgres://u:hunter2#x@127.0.0.1/x' }, /Percent-encode/],
  [{ store: 'postgres://u:12/hunter2@127.0.0.1/x' }, /Percent-encode/],
  [{ store: {} }, /either a `url` or a `pool`/],
  [{ store: { url: 'mysql://u:hunter2@127.0.0.1/x' } }, /must be a postgres:\/\/ URL/],
  [{ store: { url: 'postgres://127.0.0.1/x', schema: 'a"; drop' } }, /store.schema/],
  [{ store: 'memory', redis: 'http://:hunter2@127.0.0.1' }, /must be a redis:/],
])('refuses %j', async (settings, message) => {
  const error = await failureOf(open(settings as never));
  expect(error.message).toMatch(message);
  expect(error.transient).toBe(false);
  expect(inspect(error)).not.toContain('hunter2');
});
