import { randomBytes } from 'node:crypto';
import { mkdir, readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { MANIFEST, PLACARD_ROOT, type Manifest } from '../own-package.js';

/** Marks a file that has placeholders, or that npm, git or the compiler would act on under its real name. */
const SUFFIX = '.template';
/** What running a template in a checkout leaves behind. */
const LEFTOVERS = ['data', 'node_modules', 'dist', '.env'];

export interface Choices {
  readonly template: string;
  /** A valid package name. */
  readonly name: string;
  /** The spec of the dependency on Placard. */
  readonly placard: string;
}

async function filesIn(template: string): Promise<[name: string, path: string][]> {
  const folder = join(PLACARD_ROOT, 'templates', template);
  const files: [string, string][] = [];
  for (const name of await readdir(folder, { recursive: true })) {
    const path = join(folder, name);
    if (!LEFTOVERS.includes(name.split(sep)[0]!) && (await stat(path)).isFile()) files.push([name, path]);
  }
  return files;
}

/** The template's dependencies join the common ones, and each gets the version that Placard is tested with. */
function manifestOf(parts: readonly string[], placard: string): string {
  const versions: Record<string, string> = { ...MANIFEST.devDependencies, ...MANIFEST.dependencies, placard };
  const manifests = parts.map((text) => JSON.parse(text) as Partial<Manifest>);
  const merged = (key: 'dependencies' | 'devDependencies'): object => {
    const names = manifests.flatMap((manifest) => Object.keys(manifest[key] ?? {}));
    return Object.fromEntries(names.toSorted().map((name) => [name, versions[name]]));
  };
  const whole = { ...manifests[0], dependencies: merged('dependencies'), devDependencies: merged('devDependencies') };
  return `${JSON.stringify(whole, null, 2)}\n`;
}

/** Writes a project from `templates/common` and one template. Where both have a file, it is made of the two. */
export async function writeProject(folder: string, { template, name, placard }: Choices): Promise<void> {
  const secret = randomBytes(24).toString('base64url');
  const parts = new Map<string, string[]>();
  for (const [source, path] of [...(await filesIn('common')), ...(await filesIn(template))]) {
    const text = await readFile(path, 'utf8');
    const isMarked = source.endsWith(SUFFIX);
    const file = isMarked ? source.slice(0, -SUFFIX.length) : source;
    const filled = isMarked ? text.replaceAll('{{name}}', name).replaceAll('{{secret}}', secret) : text;
    parts.set(file, [...(parts.get(file) ?? []), filled]);
  }
  for (const [file, texts] of parts) {
    await mkdir(dirname(join(folder, file)), { recursive: true });
    const text = file === 'package.json' ? manifestOf(texts, placard) : texts.join('\n');
    await writeFile(join(folder, file), text, { flag: 'wx', ...(file === '.env' && { mode: 0o600 }) });
  }
}
