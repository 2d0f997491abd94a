import { existsSync, readdirSync, statSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { failAs, Failure, usageError } from '../failure.js';
import { PLACARD_ROOT } from '../own-package.js';
import { say, table, type Report } from '../report.js';
import { canPrompt, prompt } from '../terminal.js';
import { writeProject } from './files.js';
import { npm, vendorPlacard } from './npm.js';
import { TEMPLATES } from './templates.js';

const DEFAULT_TEMPLATE = 'minimal';
const DEFAULT_NAME = 'my-server';
const LONGEST_NAME = 100;
/** What a folder may hold and still count as empty. */
const HARMLESS = ['.git', '.DS_Store'];
/** A package cannot depend on one of its own name. */
const TAKEN_NAMES = ['placard', 'zod', 'libsql', 'express', 'node-modules'];

export interface NewFlags {
  template?: string;
  placard?: string;
  install: boolean;
}

async function askTemplate(): Promise<string> {
  say(table(Object.entries(TEMPLATES)).join('\n'));
  for (;;) {
    const template = (await prompt(`Template (${DEFAULT_TEMPLATE}): `)).toLowerCase() || DEFAULT_TEMPLATE;
    if (Object.hasOwn(TEMPLATES, template)) return template;
  }
}

function packageNameOf(folder: string): string {
  const words = basename(folder).normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase().slice(0, LONGEST_NAME);
  const name = words.match(/[a-z\d]+/g)?.join('-') ?? DEFAULT_NAME;
  return TAKEN_NAMES.includes(name) ? `${name}-server` : name;
}

function assertFree(folder: string): void {
  if (!existsSync(folder)) return;
  if (!statSync(folder).isDirectory()) throw usageError(`${folder} is a file. Nothing was written.`);
  if (readdirSync(folder).some((name) => !HARMLESS.includes(name))) {
    throw usageError(`${folder} is not empty. Nothing was written.`);
  }
}

function quoted(path: string): string {
  if (/^[\w./][\w./-]*$/.test(path)) return path;
  return process.platform === 'win32' ? `"${path}"` : `'${path.replaceAll("'", "'\\''")}'`;
}

async function install(folder: string): Promise<void> {
  say('Installing…');
  try {
    await npm(['install', '--include=dev', '--loglevel=error'], folder);
    await npm(['run', '--silent', 'contract'], folder);
  } catch (error) {
    const next = 'The project is written. To finish, run `npm install` and `npm run contract` there.';
    throw new Failure('unavailable', `${(error as Error).message} ${next}`);
  }
}

export async function scaffold(given: string | undefined, flags: NewFlags): Promise<Report> {
  const dir = given ?? (canPrompt() ? (await prompt(`Folder (${DEFAULT_NAME}): `)) || DEFAULT_NAME : undefined);
  if (!dir) throw usageError('Name a folder: placard new <dir>');
  const folder = resolve(dir);
  assertFree(folder);
  const template = flags.template ?? (canPrompt() ? await askTemplate() : DEFAULT_TEMPLATE);
  if (!flags.placard && !existsSync(join(PLACARD_ROOT, 'dist'))) {
    throw usageError(`There is no built Placard to install. Run \`npm run build\` in ${PLACARD_ROOT}.`);
  }

  await mkdir(folder, { recursive: true }).catch(failAs('usage'));
  const name = packageNameOf(folder);
  const placard = flags.placard ?? (await vendorPlacard(folder));
  await writeProject(folder, { template, name, placard }).catch(failAs('usage'));
  if (flags.install) await install(folder);

  const steps = [
    `cd ${quoted(dir)}`,
    ...(flags.install ? [] : ['npm install', 'npm run contract']),
    'npm test',
    'npm run dev',
  ];
  return {
    json: { folder, name, template, placard, installed: flags.install },
    lines: [`Made ${name} from the ${template} template. Next:`, ...steps.map((step) => `  ${step}`)],
  };
}
