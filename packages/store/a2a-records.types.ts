import type { Json } from '../core/json.js';

/** Two owners may have tasks of one id. */
export interface TaskKey {
  readonly owner: string;
  readonly id: string;
}

/** One A2A task. The store does not look inside `body`. It lasts until `expiresAt`, and as long as its run. */
export interface TaskRecord<Body = Json> extends TaskKey {
  readonly contextId: string;
  /** The run that it has, or will have once a skill starts. */
  readonly runId: string;
  readonly version: number;
  readonly updatedAt: number;
  readonly expiresAt: number;
  readonly body: Body;
}

export interface FoundTask<Body = Json> {
  readonly record: TaskRecord<Body>;
  readonly hasRun: boolean;
  /** The last change to the task or its run. */
  readonly changedAt: number;
}

export interface TaskFilter {
  readonly owner: string;
  readonly contextId?: string | undefined;
  readonly changedSince?: number | undefined;
  /** Whether its run has completed. */
  readonly completed?: boolean | undefined;
  /** Whether it has a run of one of these handlers. */
  readonly runOf?: { readonly handlerIds: readonly string[]; readonly is: boolean };
}

export interface TaskPosition {
  readonly changedAt: number;
  readonly id: string;
}

/** Methods reject with a `StoreError`. */
export interface TaskRecords<Body = Json> {
  /** Stores a task, unless its owner has one of that id: then that one is returned. */
  create(record: TaskRecord<Body>): Promise<FoundTask<Body> | undefined>;
  /** Stores a task and its run in one commit, and tells which were stored. If the task's id is taken, neither is. */
  createWithRun(record: TaskRecord<Body>, insertRun: object): Promise<{ task: boolean; run: boolean }>;
  get(key: TaskKey): Promise<FoundTask<Body> | undefined>;
  /** Resolves to false unless the stored version is the one before `record`'s. */
  replace(record: TaskRecord<Body>): Promise<boolean>;
  /** Deletes the task if it is still at this version and has no run. */
  discard(record: TaskRecord<Body>): Promise<void>;
  /** Latest change first. Each is read when its turn comes. It is quickest if no more than `expected` are taken. */
  list(filter: TaskFilter, expected: number, after?: TaskPosition): AsyncGenerator<FoundTask<Body>, void>;
  count(filter: TaskFilter): Promise<number>;
}

/** How far a webhook's deliveries have come. */
export interface WebhookProgress<Cursor = Json> {
  readonly cursor: Cursor;
  readonly failures: number;
  /** Nobody takes the webhook for this long: a lease, or the wait before another attempt. */
  readonly holdMs: number;
  /** Set when all is delivered: it is due again once the task's or the run's version differs, or at `until`. */
  readonly idle?: { readonly taskVersion: number; readonly runVersion: number | undefined; readonly until?: number };
  readonly done?: boolean;
  /** The claimant goes on delivering. */
  readonly goesOn?: boolean;
}

export interface NewWebhook<Target = Json, Cursor = Json> {
  readonly id: string;
  /** Whose share of the deliveries it uses. */
  readonly caller: string;
  readonly target: Target;
  readonly cursor: Cursor;
}

export interface ClaimedWebhook<Target = Json, Cursor = Json> {
  /** Stands for the caller, in `except`. */
  readonly share: string;
  readonly target: Target;
  readonly cursor: Cursor;
  readonly failures: number;
  /** Resolves to false if the webhook has since been deleted, replaced or claimed by another. */
  save(progress: WebhookProgress<Cursor>): Promise<boolean>;
}

export interface WebhookRecords<Target = Json, Cursor = Json> {
  /**
   * Adds or replaces a webhook. One that is replaced keeps its cursor, and waits for a delivery that is under way.
   * Resolves to false if the task has `most` others.
   */
  put(task: TaskKey, webhook: NewWebhook<Target, Cursor>, most: number): Promise<boolean>;
  of(task: TaskKey): Promise<Target[]>;
  remove(task: TaskKey, id: string): Promise<void>;
  /** Takes up to `limit` webhooks that may have something to deliver, of other shares than `except`. Two claimants never get the same. */
  claim(limit: number, leaseMs: number, except?: readonly string[]): Promise<ClaimedWebhook<Target, Cursor>[]>;
}
