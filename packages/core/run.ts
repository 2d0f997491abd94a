import type { InputRequest } from './context.js';
import type { Exchange, ProgressReport, Report, SavedExchange } from './exchange.js';
import { isRecord, type Json, type JsonObject } from './json.js';
import type { ArtifactChunk, Outcome } from './outcome.js';
import type { Call } from './pipeline/call.js';

export type RunStatus = 'working' | 'input_required' | 'completed' | 'failed' | 'cancelled';

/** A question that waits for its answer. A `confirm` is a form with one boolean field, `confirm`. */
export interface Ask {
  readonly kind: 'confirm' | 'form' | 'visit' | 'other';
  readonly request: InputRequest;
}

/** The client's results, by the keys of the asks. */
export type Answers = Readonly<Record<string, JsonObject>>;

export const ANSWER_FAULT = 'placard/fault';

/** Stands for an answer that the client failed to give. */
export function failedAnswer(reason: string): JsonObject {
  return { [ANSWER_FAULT]: reason.slice(0, 500) };
}

/** Whether an answer to a confirmation gives it. */
export function isYes({ action, content }: JsonObject): boolean {
  return action === 'accept' && isRecord(content) && content.confirm === true;
}

/** How a run began. */
export interface RunOrigin extends SavedExchange {
  readonly args: Json;
  /** Its changes and artifact chunks are kept as events, for streams and webhooks. */
  readonly streamed: boolean;
  /** Its trace context, for the process that resumes it. */
  readonly trace?: Readonly<Record<string, string>>;
}

/** The part of a run that changes. */
export interface RunState {
  readonly status: RunStatus;
  /** A key is used for only one question in a run's life. */
  readonly asks: Readonly<Record<string, Ask>>;
  /** How many questions it has put so far. */
  readonly asked: number;
  /** It is an MCP task. */
  readonly task: boolean;
  readonly progress?: ProgressReport;
  /** The `seq` of its newest event, or 0. */
  readonly lastEvent: number;
  /** Set once it is finished. */
  readonly outcome?: Outcome;
}

/** A run as it is stored at one moment. */
export interface RunView extends RunState {
  readonly id: string;
  readonly owner: string;
  readonly handlerId: string;
  readonly origin: RunOrigin;
  readonly keyed: boolean;
  readonly version: number;
  readonly createdAt: number;
  readonly updatedAt: number;
  readonly expiresAt: number;
}

/** What happened in a streamed run before it finished. The end itself is in the view. */
export type RunEvent = { readonly seq: number; readonly at: number } & (
  | ({ readonly type: 'status' } & Pick<RunState, 'status' | 'asks' | 'progress'>)
  | { readonly type: 'artifact'; readonly chunk: ArtifactChunk }
);

/**
 * Commits the store's statement that inserts a run together with a translator's own record. Resolves to whether the run
 * was inserted. If it rejects, the call fails before its method starts.
 */
export type FirstWrite = (insertRun: object) => Promise<boolean>;

/** How a translator wants a call to run. */
export interface CallOptions {
  /** Sent by the caller. The handler's own key comes first. */
  readonly idempotencyKey?: string;
  /** Answers that came with the first request, for asks that have an explicit key. */
  readonly answers?: Answers;
  /** Makes it a run from the start: an MCP task, or a streamed run for A2A. */
  readonly as?: 'task' | 'streamed';
  /** With `as`: the run's id. If that run exists, the call joins it. */
  readonly runId?: string;
  readonly firstWrite?: FirstWrite;
  /** With `as`: keep the finished run for less than the default. */
  readonly retentionMs?: number;
}

/** A run as its own handler sees it. Waits end when their signal aborts. */
export interface ActiveRun {
  ask(key: string, ask: Ask, signal: AbortSignal): Promise<JsonObject>;
  nextSignal(name: string, signal: AbortSignal): Promise<Json>;
  step(name: string, work: () => Promise<Json | undefined>): Promise<Json | undefined>;
  detach(): Promise<void>;
  append(chunk: ArtifactChunk): Promise<void>;
  report(report: Report): void;
  finish(outcome: Outcome): void;
}

/** Calls that outlive their request. Its methods reject with a `Refusal`, or with a fault that must stay private. */
export interface Runs {
  /** Stores a call as a run. With no `run`, its key or id was taken, and `view` is of the run that has it. */
  open(call: Call): Promise<{ readonly view: RunView; readonly run?: ActiveRun }>;
  /** The run, if the caller owns it and the policy still allows its call. Otherwise as if there were none, or a refusal. */
  find(id: string, exchange: Exchange): Promise<RunView | undefined>;
  /** The caller's MCP tasks, newest first. */
  list(exchange: Exchange, cursor?: string): Promise<{ readonly views: RunView[]; readonly nextCursor?: string }>;
  /** Gives answers to a run that `find` returned. Keys that are not waiting are ignored. */
  answer(view: RunView, exchange: Exchange, answers: Answers): Promise<void>;
  /**
   * Yields the newest view, now and after each change, until the run finishes or the exchange hangs up. Progress and
   * logs go to the exchange meanwhile. With `answers`, it gives them first, and yields once they are taken.
   */
  follow(view: RunView, exchange: Exchange, answers?: Answers): AsyncGenerator<RunView, void>;
  /** Stops a run. Resolves to its last view, which is `cancelled` unless it finished first. */
  cancel(view: RunView, exchange: Exchange): Promise<RunView>;
  events(id: string, afterSeq: number): Promise<RunEvent[]>;
  /** Resolves to false if no such run is unfinished. */
  signal(id: string, name: string, value: Json): Promise<boolean>;
}
