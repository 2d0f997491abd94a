// Loads .env, under the variables that are already set. `node --env-file` would lose the first one in a file that
// starts with a byte order mark, as Windows editors may save it.
import { existsSync, readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';

const text = existsSync('.env') ? readFileSync('.env', 'utf8') : '';
for (const [name, value] of Object.entries(parseEnv(text.trimStart()))) process.env[name] ??= value;
