import { describe } from 'vitest';
import { agreementWithAjv } from '../fixtures/agreement.js';
import { libraries } from '../fixtures/libraries.js';
import { tableOfCases } from '../fixtures/table.js';

describe.each(libraries)('%s', (_name, schemas) => {
  tableOfCases(schemas);
  agreementWithAjv(schemas);
});
