import { describe } from 'vitest';
import { libraries } from '../packages/core/schema/fixtures/libraries.js';
import { tableOfCases } from '../packages/core/schema/fixtures/table.js';
import { throughServer } from './support/schema-route.js';

describe.each(libraries)('%s, through a server', (_name, schemas) => {
  tableOfCases(schemas, throughServer);
});
