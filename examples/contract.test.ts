import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { exec, succeed, temporaryFolder } from '../test/cli/support.js';
import { ROOT, tsxArgs } from '../test/support/processes.js';

test('the check prints what the page shows', async () => {
  const folder = temporaryFolder('placard-contract-');
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const placard = [process.execPath, ...tsxArgs('packages/cli/bin.ts')];
  const command = [...placard, 'contract', 'examples/contract.ts', '--file', join(folder, 'c.json')];

  await succeed(command, { cwd: ROOT });
  const { code, stdout } = await exec([...command, '--check'], { cwd: ROOT, env: { CHANGED: '1' } });
  const [, shown] = /```text\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/contract.md'), 'utf8'))!;
  expect([code, stdout]).toEqual([1, `${shown}\n3 changes, 2 breaking. To accept, run \`placard contract\`.\n`]);
});
