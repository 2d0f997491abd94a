// Where a new project gets Placard from. It is never a registry, where the name could be anybody's.
import { existsSync, statSync } from 'node:fs';
import { cp, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { usageError } from '../failure.js';
import { MANIFEST, PLACARD_ROOT } from '../own-package.js';
import { npm } from './npm.js';

const ADDRESS = /^([a-z][a-z+]+:|git@)/i;

/** Gives a project its Placard, and returns the dependency's spec. */
export type Supply = (project: string) => Promise<string>;

async function vendor(tarball: string, project: string, name: string): Promise<string> {
  await cp(tarball, join(project, 'vendor', name));
  return `file:vendor/${name}`;
}

async function vendorRunning(project: string): Promise<string> {
  const tarball = `${MANIFEST.name}-${MANIFEST.version}.tgz`;
  const stage = await mkdtemp(join(tmpdir(), 'placard-'));
  try {
    for (const name of [...MANIFEST.files, 'LICENSE', 'README.md']) {
      if (existsSync(join(PLACARD_ROOT, name)))
        await cp(join(PLACARD_ROOT, name), join(stage, name), { recursive: true });
    }
    // npm would run `prepare`, and an installed Placard has no sources to build.
    await writeFile(join(stage, 'package.json'), JSON.stringify({ ...MANIFEST, scripts: undefined }, null, 2));
    await npm(['pack', '--pack-destination=.'], stage);
    return await vendor(join(stage, tarball), project, tarball);
  } finally {
    await rm(stage, { recursive: true, force: true });
  }
}

/** Checks `--placard` before anything is written. */
export function supplyOf(spec: string | undefined): Supply {
  if (spec === undefined) {
    if (existsSync(join(PLACARD_ROOT, 'dist'))) return vendorRunning;
    throw usageError(`There is no built Placard to install. Run \`npm run build\` in ${PLACARD_ROOT}.`);
  }
  if (ADDRESS.test(spec)) return () => Promise.resolve(spec);
  // Docker and CI see only what is inside the project.
  if (existsSync(spec) && statSync(spec).isFile()) return (project) => vendor(spec, project, 'placard.tgz');
  throw usageError('--placard is neither a URL nor a tarball that exists, and Placard is not on a registry.');
}
