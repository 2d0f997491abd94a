import { once } from 'node:events';
import { cp, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import spawn from 'cross-spawn';
import { Failure } from '../failure.js';
import { MANIFEST, PLACARD_ROOT } from '../own-package.js';

const STDERR = 2;

/** Runs npm, with all of its output on stderr. */
export async function npm(args: string[], cwd: string): Promise<void> {
  const child = spawn('npm', args, { cwd, stdio: ['ignore', STDERR, STDERR] });
  const [code] = await once(child, 'exit').catch((error: Error) => [error.message]);
  if (code !== 0) throw new Failure('unavailable', `\`npm ${args[0]}\` failed in ${cwd} (${code}).`);
}

/** Packs the Placard that is running into a project's `vendor/`, and returns the dependency's spec. */
export async function vendorPlacard(project: string): Promise<string> {
  const tarball = `${MANIFEST.name}-${MANIFEST.version}.tgz`;
  const stage = await mkdtemp(join(tmpdir(), 'placard-'));
  try {
    for (const name of [...MANIFEST.files, 'LICENSE', 'README.md']) {
      if (existsSync(join(PLACARD_ROOT, name)))
        await cp(join(PLACARD_ROOT, name), join(stage, name), { recursive: true });
    }
    // npm would run `prepare`, and an installed Placard has no sources to build.
    await writeFile(join(stage, 'package.json'), JSON.stringify({ ...MANIFEST, scripts: undefined }, null, 2));
    await npm(['pack', '--loglevel=error'], stage);
    await cp(join(stage, tarball), join(project, 'vendor', tarball));
    return `file:vendor/${tarball}`;
  } finally {
    await rm(stage, { recursive: true, force: true });
  }
}
