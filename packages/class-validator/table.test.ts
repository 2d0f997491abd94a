import { describe } from 'vitest';
import { throughServer } from '../../test/support/schema-route.js';
import { agreementWithAjv } from '../core/schema/fixtures/agreement.js';
import { tableOfCases } from '../core/schema/fixtures/table.js';
import { schemas } from './fixtures/schemas.js';

describe('through the codecs', () => {
  tableOfCases(schemas);
});
describe('through a server', () => {
  tableOfCases(schemas, throughServer);
});
agreementWithAjv(schemas);
