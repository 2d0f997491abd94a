import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startProcess, startProxy } from './faults/cluster.js';
import { conformanceOf } from './fixtures/conformance/verdict.js';
import { tsxArgs } from './support/processes.js';
import { hasPostgres, startPostgres } from './support/servers.js';

describe.runIf(hasPostgres())('three replicas on PostgreSQL, behind a round-robin proxy', () => {
  const ends: (() => unknown)[] = [];
  let url: string;

  beforeAll(async () => {
    const postgres = await startPostgres();
    ends.push(() => postgres.stop());
    const command = [process.execPath, ...tsxArgs('test/fixtures/conformance.ts'), '--store', postgres.url];
    const proxy = await startProxy(
      await Promise.all([1, 2, 3].map(() => startProcess(command, (end) => ends.push(end)))),
    );
    ends.push(() => proxy.close());
    url = proxy.url;
  }, 120_000);

  afterAll(async () => {
    for (const end of ends.toReversed()) await end();
  });

  test.each([
    ['2025-11-25', '30 of 30', 'server-session-lifecycle'],
    ['2026-07-28', '37 of 37', 'tasks-lifecycle'],
  ] as const)('pass the conformance suite of %s', { timeout: 240_000 }, async (revision, score, unscored) => {
    expect(await conformanceOf(url, revision)).toEqual({
      faults: [],
      score,
      unscored: expect.arrayContaining([unscored]),
    });
  });
});
