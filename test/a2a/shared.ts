import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { ROOT } from '../support/processes.js';

// The published schemas and samples are not part of the project. They are used where they lie beside the checkout.
const SHARED = join(ROOT, '../shared');

export const hasShared = existsSync(join(SHARED, 'schemas/a2a-0.1.json'));
export const readShared = (path: string) => JSON.parse(readFileSync(join(SHARED, path), 'utf8'));

/** Gives a function that lists how a value departs from one of that version's definitions. */
export function schemaOf(version: '0.1' | '0.3') {
  const schema = readShared(`schemas/a2a-${version}.json`);
  const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(schema, 'a2a');
  return (name: string, value: unknown) =>
    ajv.validate(`a2a#/${schema.$defs ? '$defs' : 'definitions'}/${name}`, value) ? [] : ajv.errors;
}
