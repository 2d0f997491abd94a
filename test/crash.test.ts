// `kill -9` at seeded points. PLACARD_CRASH_TRIALS and PLACARD_SEED choose the number of trials and the seed.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { audit, NO_FAULTS } from './faults/audit.js';
import { clerkAt, signedIn } from './faults/clerks.js';
import { testCluster, type ReplicaOptions } from './faults/cluster.js';
import { askAgain, inParallel, newOrder, place, seeded, type Order } from './faults/orders.js';

const TRIALS = Number(process.env.PLACARD_CRASH_TRIALS ?? 6);
const SEED = process.env.PLACARD_SEED ?? '1';
const ORDERS_PER_TRIAL = 12;
const TRIAL_MS = 250;

/** Each trial's process first recovers what the last one left, so kills fall in recovery too. */
async function crashTrials(trials: number, options: ReplicaOptions) {
  const random = seeded(SEED);
  const cluster = await testCluster(1, { runs: { leaseMs: 500 }, ...options });
  const giveUp = new AbortController();
  const orders: Order[] = [];
  const placing: Promise<void>[] = [];
  for (let trial = 0; trial < trials; trial++) {
    // Or the kill would mostly find it loading code.
    await clerkAt(cluster.replicas[0]!.url).call('whoami');
    for (let n = 0; n < ORDERS_PER_TRIAL; n++) {
      const order = newOrder(`${trial}.${n}`, random);
      orders.push(order);
      placing.push(sleep(random(TRIAL_MS)).then(() => place(cluster.url, order, giveUp.signal)));
    }
    // The time counts from an effect, so that a slow machine is also killed at work.
    const before = cluster.effects().length;
    await expect.poll(() => cluster.effects().length, { interval: 2 }).toBeGreaterThan(before);
    await sleep(random(TRIAL_MS));
    await cluster.replicas[0]!.end();
    await cluster.start(0);
  }
  const timer = setTimeout(() => giveUp.abort(), 60_000);
  await Promise.all(placing);
  clearTimeout(timer);

  await cluster.replicas[0]!.end();
  await cluster.start(0);
  await inParallel(orders, 16, (order) => askAgain(cluster.url, order, AbortSignal.timeout(60_000)));
  return audit(orders, cluster.effects());
}

test(`${TRIALS} kills lose no task and repeat no keyed call`, { timeout: 120_000 + TRIALS * 20_000 }, async () => {
  const { faults, figures } = await crashTrials(TRIALS, {});
  if (process.env.PLACARD_CRASH_TRIALS) console.log({ trials: TRIALS, seed: SEED, ...figures });
  expect(faults).toEqual(NO_FAULTS);
  expect(figures.completed).toBeGreaterThan(0);
  expect(figures.interrupted + figures.resumedElsewhere).toBeGreaterThan(0);
});

test('the audit finds lost results and repeated refunds when the store forgets', { timeout: 120_000 }, async () => {
  const { faults } = await crashTrials(2, { store: 'memory' });
  expect(faults.lost).not.toEqual([]);
  expect(faults.twice).not.toEqual([]);
});

test('the audit finds stuck runs when no lease ever ends', { timeout: 120_000 }, async () => {
  const cluster = await testCluster(1, { runs: { leaseMs: 3_600_000 } });
  const order: Order = { ...newOrder('slow', () => 2), ms: 60_000 };
  const giveUp = new AbortController();
  const placing = place(cluster.url, order, giveUp.signal);
  await expect.poll(() => order.taskId).toBeDefined();
  await cluster.replicas[0]!.end();
  await cluster.start(0);
  const clerk = clerkAt(cluster.url, { headers: signedIn(order.clerk) });
  expect(await clerk.task(order.taskId!)).toMatchObject({ status: 'working' });
  giveUp.abort();
  await placing;
  expect(audit([order], cluster.effects()).faults).toEqual({ ...NO_FAULTS, stuck: ['slow'] });
});
