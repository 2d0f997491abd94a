import { createHash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import envPaths from 'env-paths';
import type { PostgresOptions, StoreOption } from './options.js';
import { StoreError } from './store-error.js';

export const MEMORY = ':memory:';

const FORMS = "Write 'memory', the path of a SQLite file, or a postgres:// URL.";

/** The nearest folder with a package.json: above the program's own script if it has one, or else the working folder. */
function projectFolder(): string {
  const script = process.argv[1];
  const names = script && existsSync(script) ? [realpathSync(script), script] : [];
  // A host starts a stdio server in any folder. But an installed tool (a test runner, the CLI) says nothing of the project.
  const own = names.some((name) => name.split(sep).includes('node_modules')) ? undefined : names[0];
  const start = own ? dirname(own) : process.cwd();
  for (let folder = start; folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, 'package.json'))) return folder;
  }
  return start;
}

export function isProduction(): boolean {
  return process.env.NODE_ENV?.trim().toLowerCase() === 'production';
}

function defaultFile(app: string): string {
  if (isProduction()) {
    throw new StoreError(
      `${app} needs a store, and with NODE_ENV=production it must name one, so that replicas do not get a file each. ` +
        "In createApp, write store: 'postgres://…' for several machines, store: '/var/lib/app/placard.db' for one, " +
        "or store: 'memory' to keep nothing across a restart.",
    );
  }
  const folder = process.env.PLACARD_DATA_DIR || envPaths('placard', { suffix: '' }).data;
  const digest = createHash('sha256').update(`${projectFolder()}\0${app}`).digest('hex').slice(0, 16);
  return resolve(folder, `${app.replace(/[^\w-]/g, '_').slice(0, 60)}-${digest}.db`);
}

/** A SQLite file's absolute path, `MEMORY`, or PostgreSQL's settings. Errors never quote the option: it may hold a password. */
export function locate(option: StoreOption | undefined, app: string): string | PostgresOptions {
  if (typeof option === 'object' && option !== null) return option;
  if (typeof (option ?? '') !== 'string') throw new StoreError(`\`store\` is a ${typeof option}. ${FORMS}`);
  const text = option?.trim();
  if (!text) return defaultFile(app);
  if (/^(memory|:memory:)$/i.test(text)) return MEMORY;
  if (/^postgres(ql)?:\/\//i.test(text)) return { url: text };
  const scheme = /^([a-z][a-z\d+.-]+):/i.exec(text)?.[1];
  if (scheme) throw new StoreError(`\`store\` starts with "${scheme}:", which is not a store's address. ${FORMS}`);
  if (/^["']/.test(text)) throw new StoreError(`\`store\` starts with a quotation mark. Remove the quotes. ${FORMS}`);
  if (/:\/\/|(^|[\s;])(host|server|dbname|password)=/i.test(text)) {
    throw new StoreError(`\`store\` looks like a connection string of an unknown form. ${FORMS}`);
  }
  if (/^(~[\\/]|\$)/.test(text)) {
    throw new StoreError(`\`store\` starts with "${text[0]}", which only a shell expands. ${FORMS}`);
  }
  return resolve(text);
}
