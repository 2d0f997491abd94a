import { expect, onTestFinished, test } from 'vitest';
import { silentLogger } from '../core/logger.js';
import { type Batch, type EventLog, LogBus, PAGE } from './bus.js';

function busOn(log: Partial<EventLog>) {
  const bus = new LogBus({ pollMs: 3_600_000, append: async () => {}, next: async () => [], ...log }, silentLogger);
  onTestFinished(() => bus.close());
  return bus;
}

test('catching up reads past a full page', async () => {
  const unread: Batch[] = Array.from({ length: 2 * PAGE + 1 }, () => ({ sender: 'other', body: '[["t",1]]' }));
  const bus = busOn({ next: () => new Promise((resolve) => setImmediate(() => resolve(unread.splice(0, PAGE)))) });
  let heard = 0;
  bus.subscribe('t', () => heard++);
  await bus.catchUp(0);
  expect(heard).toBe(2 * PAGE + 1);
});

test.each([
  ['fails', () => Promise.reject(new Error('away'))],
  ['is silent', () => new Promise<never>(() => {})],
])('a log that %s is waited for only once', async (_, next) => {
  const bus = busOn({ next });
  await expect(bus.catchUp(0)).resolves.toBeUndefined();
  expect(bus.catchUp(0)).toBeUndefined();
});

test('events that come faster than the log takes them are refused, until it has', async () => {
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  const bus = busOn({ append: () => released });
  const event = 'x'.repeat(1024 * 1024);
  const waiting = Array.from({ length: 64 }, () => bus.publish('t', event));
  const refused = bus.publish('t', 1);
  release();
  await expect(refused).rejects.toMatchObject({ transient: true });
  await Promise.all(waiting);
  await bus.publish('t', 1);
});
