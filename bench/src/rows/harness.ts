import assert from 'node:assert/strict';
import { Tool } from 'placard';
import { harness } from 'placard/testing';
import { QUERY } from '../calls.js';
import { figure, type Row } from '../report.js';
import { rateLimit } from '../servers/placard-services.js';
import { median } from '../statistics.js';
import { invoice, lookup, type Query } from '../work.js';

const { input, output } = lookup(0);
const expected = invoice(QUERY, 0);

class Billing {
  @Tool({ description: 'Find an invoice', input, output })
  find(query: unknown): never {
    return invoice(query as Query, 0) as never;
  }
}

async function microsFor(task: () => Promise<unknown>, rounds: number, seconds: number): Promise<string> {
  const laps: number[] = [];
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    let count = 0;
    for (; performance.now() - start < seconds * 1000; count++) assert.deepEqual(await task(), expected);
    laps.push(((performance.now() - start) * 1000) / count);
  }
  return figure(median(laps), 1);
}

export const HARNESS_ROW: Row = {
  id: 'harness',
  title: 'The test harness',
  async run({ rounds, seconds }) {
    const billing = harness(new Billing(), { rateLimit });
    const table = [
      ['Work', 'µs'],
      ['A call', await microsFor(() => billing.call.find(QUERY), rounds, seconds)],
      ['A new harness and a call', await microsFor(() => harness(new Billing()).call.find(QUERY), rounds, seconds)],
    ];
    return { table, verdicts: [] };
  },
};
