import type { Logger } from '../core/logger.js';

/** Change listeners, of which one that throws harms neither the others nor the caller. */
export class Listeners {
  readonly #listeners = new Set<() => void>();

  constructor(private readonly logger: Logger) {}

  add(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  call(): void {
    for (const listener of this.#listeners) {
      try {
        listener();
      } catch (err) {
        this.logger.error({ err }, 'A change listener failed');
      }
    }
  }
}
