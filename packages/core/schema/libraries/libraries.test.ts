import { describe } from 'vitest';
import { libraries } from '../fixtures/libraries.js';
import { agreementWithAjv, tableOfCases } from '../fixtures/table.js';

describe.each(libraries)('%s', (_name, schemas) => {
  tableOfCases(schemas);
  agreementWithAjv(schemas);
});
