import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { beforeAll, expect, test } from 'vitest';
import { Library } from './fixtures/conformance/library.js';
import { conformanceOf } from './fixtures/conformance/verdict.js';
import { serve } from './support/apps.js';
import { ROOT, tsxArgs } from './support/processes.js';

const SLOW = { timeout: 240_000 };
let url: string;

beforeAll(async () => {
  const folder = await mkdtemp(join(tmpdir(), 'placard-fixture-'));
  const args = [...tsxArgs('test/fixtures/conformance.ts'), '--store', join(folder, 'store.db')];
  const server = spawn(process.execPath, args, { cwd: ROOT, stdio: ['ignore', 'pipe', 'ignore'] });
  [url] = await once(createInterface(server.stdout), 'line');
  return async () => {
    if (server.kill()) await once(server, 'exit');
    await rm(folder, { recursive: true });
  };
});

test('passes the server scenarios of 2025-11-25', SLOW, async () => {
  expect(await conformanceOf(url, '2025-11-25')).toEqual({
    faults: [],
    score: '30 of 30',
    unscored: ['json-schema-2020-12', 'server-session-lifecycle'],
  });
});

test('passes the server scenarios of 2026-07-28', SLOW, async () => {
  expect(await conformanceOf(url, '2026-07-28')).toEqual({
    faults: [],
    score: '37 of 37',
    unscored: [
      'http-custom-header-server-validation',
      'http-header-validation',
      'json-schema-2020-12',
      'tasks-capability-negotiation',
      'tasks-dispatch-and-envelope',
      'tasks-lifecycle',
      'tasks-mrtr-composition',
      'tasks-mrtr-input',
      'tasks-request-headers',
      'tasks-request-state-removal',
      'tasks-required-task-error',
      'tasks-wire-fields',
    ],
  });
});

test('a server without the tools fails every scenario that calls one', SLOW, async () => {
  const partial = await serve({ services: [new Library()] });
  expect(await conformanceOf(partial.url, '2025-11-25')).toMatchObject({ score: '18 of 30' });
});
