import { mkdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { failAs, Failure, usageError } from '../failure.js';
import { say, table, type Report } from '../report.js';
import { canPrompt, prompt } from '../terminal.js';
import { writeProject } from './files.js';
import { assertUsable, cdTo, DEFAULT_NAME, packageNameOf } from './folder.js';
import { npm } from './npm.js';
import { TEMPLATES } from './templates.js';
import { supplyOf } from './vendor.js';

const DEFAULT_TEMPLATE = 'minimal';

export interface NewFlags {
  template?: string;
  placard?: string;
  install: boolean;
}

async function askFolder(): Promise<string> {
  // No shell has seen this answer.
  return (await prompt(`Folder (${DEFAULT_NAME}): `)).replace(/^~(?=$|[\\/])/, homedir) || DEFAULT_NAME;
}

async function askTemplate(): Promise<string> {
  say(table(Object.entries(TEMPLATES)).join('\n'));
  for (;;) {
    const template = (await prompt(`Template (${DEFAULT_TEMPLATE}): `)).toLowerCase() || DEFAULT_TEMPLATE;
    if (Object.hasOwn(TEMPLATES, template)) return template;
  }
}

async function install(folder: string): Promise<void> {
  say('Installing…');
  try {
    await npm(['install', '--include=dev', '--no-audit', '--no-fund'], folder);
    await npm(['run', 'contract'], folder);
  } catch (error) {
    const next = 'The project is written. To finish, run `npm install` and `npm run contract` there.';
    throw new Failure('unavailable', `${(error as Error).message} ${next}`);
  }
}

export async function scaffold(given: string | undefined, flags: NewFlags): Promise<Report> {
  const supply = supplyOf(flags.placard);
  const dir = given ?? (canPrompt() ? await askFolder() : undefined);
  if (!dir) throw usageError('Name a folder: placard new <dir>');
  const folder = resolve(dir);
  assertUsable(folder);
  const template = flags.template ?? (canPrompt() ? await askTemplate() : DEFAULT_TEMPLATE);

  await mkdir(folder, { recursive: true }).catch(failAs('usage'));
  const name = packageNameOf(folder);
  const placard = await supply(folder).catch(failAs('usage'));
  await writeProject(folder, { template, name, placard }).catch(failAs('usage'));
  if (flags.install) await install(folder);

  const steps = [cdTo(dir), ...(flags.install ? [] : ['npm install', 'npm run contract']), 'npm test', 'npm run dev'];
  return {
    json: { folder, name, template, placard, installed: flags.install },
    lines: [`Made ${name} from the ${template} template. Next:`, ...steps.map((step) => `  ${step}`)],
  };
}
