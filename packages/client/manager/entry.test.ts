import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tempFolder } from '../fixtures/files.js';
import { optionsOf } from './entry.js';
import { mergedName } from './names.js';

const around = {
  workspaceFolder: '/project',
  env: { TOKEN: 't', EMPTY: '', TRICK: '${TOKEN}' },
  inputs: { 'api-key': 'k' },
};

test.each([
  ['${env:TOKEN} ${TOKEN} ${input:api-key}', 't t k'],
  ['${UNSET:-a} ${EMPTY:-b} ${TOKEN:-c} [${EMPTY}]', 'a b t []'],
  ['${workspaceFolder} ${workspaceFolderBasename} ${userHome}', `/project project ${homedir()}`],
  ['${TRICK} $TOKEN $&', '${TOKEN} $TOKEN $&'],
])('fills in %s', (text, filled) => {
  expect(optionsOf({ command: 'x', env: { A: text } }, around)).toMatchObject({ env: { A: filled } });
});

test("arguments keep the variables that are the child's own", () => {
  const entry = { command: 'x', args: ['${OWN}', '${UNSET}', '${TOKEN}', 8080], env: { OWN: 1, GONE: null } };
  expect(optionsOf(entry, around)).toEqual({
    command: 'x',
    args: ['${OWN}', '${UNSET}', 't', '8080'],
    env: { OWN: '1' },
    cwd: '/project',
  });
});

test('an envFile is read, and `env` comes first', () => {
  const workspaceFolder = tempFolder();
  writeFileSync(join(workspaceFolder, '.env'), '\uFEFFA=1\r\n# note\r\nB="two words"\r\nC=3\r\n');
  const options = optionsOf({ command: 'x', envFile: '.env', env: { C: '4' } }, { ...around, workspaceFolder });
  expect(options).toMatchObject({ env: { A: '1', B: 'two words', C: '4' } });
});

test('the ways to write a remote server', () => {
  expect(optionsOf({ serverUrl: 'https://a', type: 'SSE' }, around)).toMatchObject({ url: 'https://a', sse: true });
  expect(optionsOf({ url: 'https://a', type: 'streamable-http' }, around)).toMatchObject({ sse: false });
});

test.each([
  [{}, 'it needs "command" or "url"'],
  [{ command: 'x', url: 'https://a' }, 'both'],
  [{ command: 'x', Disabled: true }, '"Disabled" must be written "disabled"'],
  [{ command: 'x', disabled: 'true' }, '"disabled"'],
  [{ command: 'x', args: '-y pkg' }, '"args"'],
  [{ url: 'https://a', headers: { A: 'Bearer ${UNSET}' } }, 'the variable UNSET is not set'],
  [{ url: 'https://a', headers: { A: '${input:constructor}' } }, 'needs a value in `inputs`'],
  ['npx server', '"the entry"'],
])('refuses %j', (entry, message) => {
  expect(() => optionsOf(entry, around)).toThrow(message);
});

test('merged names are valid, and equal only for the same server and tool', () => {
  expect(mergedName('crm', 'find_customer')).toBe('crm__find_customer');
  expect(mergedName('a', mergedName('a', 'x.y').slice(3))).not.toBe(mergedName('a', 'x.y'));
  const name = fc.oneof(
    fc.string({ unit: fc.constantFrom('a', '_', '-', ' '), maxLength: 4 }),
    fc.string({ unit: 'binary', maxLength: 90 }),
  );
  const seen = new Map<string, string>();
  fc.assert(
    fc.property(name, name, (server, tool) => {
      const [merged, pair] = [mergedName(server, tool), JSON.stringify([server, tool])];
      expect(merged).toMatch(/^[\w-]{1,64}$/);
      expect(seen.get(merged) ?? pair).toBe(pair);
      seen.set(merged, pair);
    }),
    { seed: 9, numRuns: 3000 },
  );
});
