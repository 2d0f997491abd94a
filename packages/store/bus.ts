import { randomUUID } from 'node:crypto';
import type { Json } from '../core/json.js';
import type { Logger } from '../core/logger.js';
import type { EventBus } from '../core/ports.js';
import { repeat, type Repeater } from './repeat.js';

/** How long a listener may be away and still catch up. */
export const EVENT_RETENTION_MS = 600_000;
/** Events are sent together up to about this many characters. A larger one goes alone. */
const BATCH_LENGTH = 256 * 1024;

export interface Batch {
  readonly sender: string;
  /** JSON: `[topic, event][]`. */
  readonly body: string;
}

/** An ordered log that the app's processes share, with this process's place in it. */
export interface EventLog {
  readonly pollMs: number;
  append(batch: Batch): Promise<void>;
  /** The next few batches, or none. The body of one from `reader` itself may be left out. */
  next(reader: string): Promise<Batch[]>;
}

export const silentBus: EventBus = { publish: () => Promise.resolve(), subscribe: () => () => {} };

export class LogBus implements EventBus {
  /** Reads the log now, ahead of the next poll. */
  readonly wake: () => void;
  readonly #id = randomUUID();
  readonly #log: EventLog;
  readonly #logger: Logger;
  readonly #reader: Repeater;
  readonly #listeners = new Map<string, Set<(event: Json) => void>>();
  #open: { events: string[]; length: number; sent: Promise<void> } | undefined;
  #lastSent: Promise<unknown> = Promise.resolve();

  constructor(log: EventLog, logger: Logger) {
    this.#log = log;
    this.#logger = logger;
    this.#reader = repeat('Reading the event bus', log.pollMs, logger, () => this.#catchUp());
    this.wake = this.#reader.wake;
  }

  /** One batch is under way at a time, which keeps the order; what is published meanwhile goes in the next. */
  async publish(topic: string, event: Json): Promise<void> {
    const text = JSON.stringify([topic, event]);
    if (!this.#open || this.#open.length + text.length > BATCH_LENGTH) {
      const events: string[] = [];
      const sent = this.#lastSent.then(() => {
        if (this.#open?.events === events) this.#open = undefined;
        return this.#log.append({ sender: this.#id, body: `[${events.join(',')}]` });
      });
      this.#open = { events, length: 0, sent };
      this.#lastSent = sent;
      // The batches behind a failed one fail with it, so that an outage builds no queue.
      sent.catch(() => {
        if (this.#lastSent !== sent) return;
        this.#lastSent = Promise.resolve();
        this.#open = undefined;
      });
    }
    this.#open.events.push(text);
    this.#open.length += text.length;
    return this.#open.sent;
  }

  subscribe(topic: string, listener: (event: Json) => void): () => void {
    const listeners = this.#listeners.get(topic) ?? new Set();
    const own = (event: Json): void => listener(event);
    this.#listeners.set(topic, listeners.add(own));
    return () => {
      if (listeners.delete(own) && listeners.size === 0) this.#listeners.delete(topic);
    };
  }

  async close(): Promise<void> {
    this.#reader.stop();
    this.#listeners.clear();
    await Promise.allSettled([this.#lastSent]);
  }

  async #catchUp(): Promise<void> {
    const batches = await this.#log.next(this.#id);
    for (const { sender, body } of batches) {
      if (sender === this.#id) continue;
      for (const [topic, event] of JSON.parse(body) as [string, Json][]) this.#deliver(topic, event);
    }
    if (batches.length > 0) this.wake();
  }

  #deliver(topic: string, event: Json): void {
    for (const listener of this.#listeners.get(topic) ?? []) {
      try {
        listener(event);
      } catch (error) {
        this.#logger.error({ err: error, topic }, 'A listener of the event bus threw');
      }
    }
  }
}
