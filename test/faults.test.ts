// Retrying clients against three replicas on PostgreSQL, while replicas are killed and paused and the database crashes.
// PLACARD_FAULT_ORDERS and PLACARD_SEED choose the size and the seed.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { audit, NO_FAULTS } from './faults/audit.js';
import { testCluster } from './faults/cluster.js';
import { askAgain, inParallel, newOrder, place, seeded } from './faults/orders.js';
import { hasPostgres, startPostgres } from './support/servers.js';

const ORDERS = Number(process.env.PLACARD_FAULT_ORDERS ?? 400);
const SEED = process.env.PLACARD_SEED ?? '1';
const CLIENTS = 32;
const LEASE_MS = 2000;
/** Faults go by the orders that are done, so that a slow machine meets as many as a fast one. */
const ORDERS_PER_FAULT = Math.min(250, ORDERS / 4);
const PATIENCE_MS = 120_000;

test.runIf(hasPostgres())(
  `${ORDERS} keyed refunds and tasks outlast kills, pauses and database crashes`,
  { timeout: 240_000 + ORDERS * 200 },
  async () => {
    const postgres = await startPostgres({ sync: true });
    onTestFinished(() => postgres.stop());
    const cluster = await testCluster(3, { store: postgres.url, runs: { leaseMs: LEASE_MS } });
    const random = seeded(SEED);
    const orders = Array.from({ length: ORDERS }, (_, n) => newOrder(String(n), random));
    const done = { kills: 0, pauses: 0, crashes: 0 };
    const faults = [
      async (index: number) => {
        await cluster.replicas[index]!.end();
        await cluster.start(index);
        done.kills++;
      },
      async (index: number) => {
        cluster.replicas[index]!.pause();
        await sleep(LEASE_MS + random(2 * LEASE_MS));
        cluster.replicas[index]!.resume();
        done.pauses++;
      },
      async () => {
        await postgres.down();
        await sleep(random(2 * LEASE_MS));
        await postgres.up();
        done.crashes++;
      },
    ];

    const startedAt = performance.now();
    let placed = 0;
    let injecting = Promise.resolve();
    await inParallel(orders, CLIENTS, async (order) => {
      const round = ++placed / ORDERS_PER_FAULT;
      if (Number.isInteger(round) && placed < ORDERS)
        injecting = injecting.then(() => faults[(round - 1) % faults.length]!(random(3)));
      await place(cluster.url, order, AbortSignal.timeout(PATIENCE_MS));
    });
    await injecting;
    const seconds = Math.round((performance.now() - startedAt) / 1000);

    expect(cluster.replicas.map((replica) => replica.isRunning())).toEqual([true, true, true]);
    await inParallel(orders, CLIENTS, (order) => askAgain(cluster.url, order, AbortSignal.timeout(PATIENCE_MS)));
    const { faults: found, figures } = audit(orders, cluster.effects());
    if (process.env.PLACARD_FAULT_ORDERS) console.log({ seed: SEED, seconds, ...done, ...figures });
    expect(found).toEqual(NO_FAULTS);
    expect(figures.retries).toBeGreaterThan(0);
    expect(figures.completed).toBeGreaterThan(ORDERS / 2);
  },
);
