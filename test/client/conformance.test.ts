import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { serveFetch } from '../../packages/client/fixtures/serve.js';
import { runConformance } from '../support/conformance.js';
import { play } from './scenarios.js';
import type { Scenario } from './scenarios.js';

const RELAY = fileURLToPath(new URL('relay.mjs', import.meta.url));
/** Extensions that an auth provider would bring, and that the suite does not score. */
const NOT_OURS = /^auth\/(enterprise-managed-authorization|dpop|dpop-nonce|wif-jwt-bearer)$/;

test.each([
  ['2025-11-25', 21],
  ['2026-07-28', 35],
])('the client scenarios of %s', { timeout: 240_000 }, async (revision, count) => {
  const relay = await serveFetch(async (request) => {
    const scenario = (await request.json()) as Scenario;
    if (NOT_OURS.test(scenario.scenario)) return new Response();
    return play(scenario).then(
      () => new Response(),
      (error) => new Response(error.stack, { status: 500 }),
    );
  });
  const command = `"${process.execPath}" "${RELAY}" ${relay.url}`;
  const run = await runConformance(['client', '--command', command, '--requirements', revision, '--timeout', '200000']);
  const ours = Object.entries(run.scenarios).filter(([name]) => !NOT_OURS.test(name));
  const faults = ours.flatMap(([name, checks]) => [
    ...checks
      .filter(({ status }) => status === 'FAILURE' || status === 'WARNING')
      .map(({ id, errorMessage }) => `${name} ${id}: ${errorMessage}`),
    ...(checks.some(({ status }) => status === 'SUCCESS') ? [] : [`${name}: nothing was checked`]),
  ]);
  expect(faults).toEqual([]);
  expect(ours).toHaveLength(count);
  expect(run.exitCode === 0 || run.output).toBe(true);
});
