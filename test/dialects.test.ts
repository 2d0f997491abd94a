import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { transformWithOxc } from 'vite';
import { describe, expect, onTestFinished, test } from 'vitest';
import { observe } from './dialects/behaviour.js';
import { ROOT, tsxArgs } from './support/processes.js';

const EXPECTED = {
  results: {
    field: 'private',
    replaced: 'derived',
    new_name: 'renamed',
    above: 'above!',
    below: 'below!',
    added: 'added',
  },
  ofBase: ['field', 'replaced', 'old_name', 'above', 'below'],
  withoutAdmin: ['field', 'replaced', 'above', 'below', 'added'],
  withoutScopes: [],
  plainCall: 'private',
};
const TSC = join(ROOT, 'node_modules/typescript/bin/tsc');

async function node(args: string[], env = {}) {
  const run = promisify(execFile)(process.execPath, args, { cwd: ROOT, env: { ...process.env, ...env } });
  return (await run.catch((error) => Promise.reject(new Error(error.stdout + error.stderr)))).stdout;
}

/** Inside the checkout, so that what is written there finds `placard`. */
function scratchFolder() {
  mkdirSync(join(ROOT, 'test/.scratch'), { recursive: true });
  const folder = mkdtempSync(join(ROOT, 'test/.scratch/dialect-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

describe.each(['standard', 'legacy'])('%s decorators', (dialect) => {
  const project = join(ROOT, `test/dialects/tsconfig.${dialect}.json`);

  test('tsc rejects each method that disagrees with its schemas, and its output runs', async () => {
    const out = scratchFolder();
    expect(await node([TSC, '-p', project, '--noEmit', 'false', '--rootDir', ROOT, '--outDir', out])).toBe('');
    const paths = { placard: ['./packages/app/index.js'], 'placard/testing': ['./packages/testing/index.js'] };
    writeFileSync(join(out, 'tsconfig.json'), JSON.stringify({ compilerOptions: { paths, allowJs: true } }));
    const printed = await node(tsxArgs(join(out, 'test/dialects/print.js')), {
      TSX_TSCONFIG_PATH: join(out, 'tsconfig.json'),
    });
    expect(JSON.parse(printed)).toEqual({ dialect, ...EXPECTED });
  });

  test('tsx', async () => {
    const printed = await node(tsxArgs('test/dialects/print.ts'), { TSX_TSCONFIG_PATH: project });
    expect(JSON.parse(printed)).toEqual({ dialect, ...EXPECTED });
  });
});

test('vitest, with standard decorators', async () => {
  expect(await observe()).toEqual({ dialect: 'standard', ...EXPECTED });
});

test("vitest's compiler, with legacy decorators", async () => {
  const source = join(ROOT, 'test/dialects/behaviour.ts');
  const { code } = await transformWithOxc(readFileSync(source, 'utf8'), source, {
    decorator: { legacy: true },
    target: 'es2022',
  });
  const compiled = join(scratchFolder(), 'behaviour.ts');
  writeFileSync(
    compiled,
    code
      .replace(/(["'])placard\1/, "'../../../packages/app/index.js'")
      .replace(/(["'])placard\/testing\1/, "'../../../packages/testing/index.js'"),
  );
  expect(await (await import(compiled)).observe()).toEqual({ dialect: 'legacy', ...EXPECTED });
});
