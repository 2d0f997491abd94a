import type { Json } from './json.js';

/** Carries events to the app's other processes, in order. A process does not hear its own. */
export interface EventBus {
  /** Resolves once the event is safely on its way. */
  publish(topic: string, event: Json): Promise<void>;
  /** Returns the function that stops listening. */
  subscribe(topic: string, listener: (event: Json) => void): () => void;
  /**
   * Resolves once this process has heard all that was published more than `lagMs` ago, or has found the bus to be
   * away. Returns nothing if there is no need to wait.
   */
  catchUp(lagMs: number): Promise<void> | undefined;
}

/** Small values that the app's processes share. */
export interface SharedSets {
  add(name: string, member: string, ttlMs: number): Promise<void>;
  /** Removes one member, or the whole set. */
  remove(name: string, member?: string): Promise<void>;
  /** Oldest first; adding a member again makes it the newest. */
  members(name: string): Promise<string[]>;
}

export interface RateLimiter {
  /** Counts one request. Resolves to 0 if it may go on, or else to the milliseconds to wait. */
  consume(key: string): Promise<number>;
  /** The same answer, without counting. */
  peek(key: string): Promise<number>;
}

/** Makes the limiter for one named limit. */
export type RateLimiters = (name: string, requestsPerMinute: number) => RateLimiter;
