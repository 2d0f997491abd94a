import { agreementWithAjv, tableOfCases } from '../core/schema/fixtures/table.js';
import { schemas } from './fixtures/schemas.js';

tableOfCases(schemas);
agreementWithAjv(schemas);
