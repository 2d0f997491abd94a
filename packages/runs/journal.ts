import { digest } from '../core/digest.js';
import type { Json, JsonObject } from '../core/json.js';
import type { Ask } from '../core/run.js';
import type { Entry, JournalEntry } from './stored-run.js';

/** What a run has asked, heard and done. A method that starts again is given the same from here. */
export class Journal {
  readonly #questions = new Map<string, string>();
  readonly #answers = new Map<string, JsonObject>();
  readonly #steps = new Map<string, { readonly result?: Json }>();
  readonly #signals = new Map<string, Json[]>();
  /** These two count within one start of the method. */
  readonly #usedKeys = new Set<string>();
  readonly #counts = new Map<string, number>();

  constructor(entries: readonly Entry[] = []) {
    for (const entry of entries) this.note(entry);
  }

  get asked(): number {
    return this.#questions.size;
  }

  note(entry: Entry): void {
    if (entry.type === 'asked') this.#questions.set(entry.key, entry.question);
    else if (entry.type === 'answer') this.#answers.set(entry.key, entry.answer);
    else if (entry.type === 'step') this.#steps.set(entry.key, entry);
    else if (entry.type === 'signal') {
      if (!this.#signals.has(entry.name)) this.#signals.set(entry.name, []);
      this.#signals.get(entry.name)!.push(entry.value);
    }
  }

  /** Finds the ask's key: `name`, then `name-2`, and so on. A key never stands for two different questions. */
  place(name: string, ask: Ask): JournalEntry & { type: 'asked' } {
    const question = digest(ask);
    for (;;) {
      const count = this.#count(`ask:${name}`);
      const key = count === 1 ? name : `${name}-${count}`;
      if (this.#usedKeys.has(key) || (this.#questions.get(key) ?? question) !== question) continue;
      this.#usedKeys.add(key);
      return { type: 'asked', key, question };
    }
  }

  answerTo(key: string): JsonObject | undefined {
    return this.#answers.get(key);
  }

  /** The key of the next step with this name, and its record if it has run before. */
  nextStep(name: string): { readonly key: string; readonly done?: { readonly result?: Json } } {
    const key = `${this.#count(`step:${name}`)}:${name}`;
    return { key, done: this.#steps.get(key) };
  }

  takeSignal(name: string): { readonly value: Json } | undefined {
    const queue = this.#signals.get(name);
    return queue?.length ? { value: queue.shift()! } : undefined;
  }

  #count(name: string): number {
    const count = (this.#counts.get(name) ?? 0) + 1;
    this.#counts.set(name, count);
    return count;
  }
}
