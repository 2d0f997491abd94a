import { randomUUID } from 'node:crypto';
import type { Handler } from '../catalog/handler.js';
import type { Context } from '../context.js';
import { randomId } from '../digest.js';
import { cancellation, Refusal, refusal } from '../errors.js';
import type { Exchange, Report } from '../exchange.js';
import type { CallHook, Hook } from '../hooks.js';
import type { JsonObject } from '../json.js';
import type { Logger } from '../logger.js';
import type { Notifier } from '../notifier.js';
import type { ArtifactChunk, Outcome } from '../outcome.js';
import type { ActiveRun, CallOptions, Runs, RunView } from '../run.js';
import { telemetry } from '../telemetry/index.js';
import { CallContext } from './call-context.js';
import type { Workload } from './workload.js';

const OVER = 'The call is over. Await what you start with `ctx`.';

/** What a call needs from its app. */
export interface CallHost {
  readonly logger: Logger;
  readonly notifier: Notifier;
  readonly workload: Workload;
  readonly timeoutMs: number;
  readonly taskTimeoutMs: number;
  readonly askTimeoutMs: number;
  /** Opens the store at its first use. */
  runs(): Promise<Runs>;
}

export interface CallListener {
  /** Told once: the outcome, or the run that the call has become. */
  deliver(result: Outcome | RunView): void;
  ended(call: Call, outcome: Outcome): void;
}

/** One use of a handler, from admission to its outcome: its clock, its signal, and its run if it becomes one. */
export class Call {
  readonly ctx: Context = new CallContext(this);
  service: object | undefined;
  args: unknown;
  /** The digest of the caller, the handler and the idempotency key. */
  key: string | undefined;
  /** The method or its middleware has started, so the call may ask and wait. */
  running = false;
  /** How its confirmations stand. `given` is final, since the method may have acted on any yes. */
  consent: 'asked' | 'withheld' | 'given' | undefined;
  chunks: ArtifactChunk[] | undefined;
  /** Set while notifications have to wait for a per-call service's commit. Each sends one, and never rejects. */
  heldEvents: Map<string, () => Promise<void>> | undefined;
  outcome: Outcome | undefined;
  abortReason: Refusal | undefined;
  /** Set once the call is stored as a run. */
  run: ActiveRun | undefined;
  startedAt = 0;

  #listener: CallListener | undefined;
  #requestId: string | undefined;
  #runId: string | undefined;
  #opening: Promise<ActiveRun | undefined> | undefined;
  #controller: AbortController | undefined;
  #timer: NodeJS.Timeout | undefined;
  #remainingMs = 0;
  #clockStartedAt = 0;
  #waits: Set<AbortController> | undefined;
  #earlyAnswers: Map<string, JsonObject> | undefined;
  #unpark: (() => void) | undefined;
  #takenOver = false;

  constructor(
    readonly host: CallHost,
    readonly handler: Handler,
    readonly rawArgs: unknown,
    /** The request that the call now answers to. Each round of a run replaces it. */
    public exchange: Exchange,
    readonly options: CallOptions,
  ) {
    this.service = handler.service.instance;
    this.#runId = options.runId;
  }

  get requestId(): string {
    return (this.#requestId ??= randomUUID());
  }

  get runId(): string {
    return (this.#runId ??= randomId());
  }

  get isRun(): boolean {
    return this.#opening !== undefined;
  }

  get isParked(): boolean {
    return this.#unpark !== undefined;
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.abortReason) this.#controller.abort(this.abortReason);
    return this.#controller.signal;
  }

  get hook(): Hook {
    return { service: this.service, handler: this.handler.info, ctx: this.ctx };
  }

  get callHook(): CallHook {
    return { ...this.hook, principal: this.exchange.caller.principal, args: this.args };
  }

  get logFields(): Record<string, unknown> {
    const { requestId, handler, isRun } = this;
    return { requestId, handler: handler.id, ...(isRun && { runId: this.runId }), ...telemetry()?.logFields() };
  }

  /** Starts the clock of a call that holds a place in the workload. With `run`, the call takes up a stored run. */
  begin(listener: CallListener, run?: ActiveRun): void {
    this.#listener = listener;
    this.startedAt = performance.now();
    this.allowTime(!!(this.options.as ?? this.handler.task));
    this.#takenOver = !!run;
    if (run) this.#opening = Promise.resolve((this.run = run));
    this.exchange.hangup.listen((reason) => {
      // A run decides for itself whether it outlasts its caller.
      if (reason === 'cancelled' && !this.#opening) this.abort(cancellation());
    });
  }

  allowTime(asTask: boolean): void {
    this.#remainingMs = this.handler.policy.timeoutMs ?? (asTask ? this.host.taskTimeoutMs : this.host.timeoutMs);
    if (!this.isParked && !this.outcome) this.#startClock();
  }

  /** Stores the call as a run, once. Resolves to `undefined` if it joined an earlier run instead. */
  open(): Promise<ActiveRun | undefined> {
    return (this.#opening ??= this.#open());
  }

  report(report: Report): void {
    if (this.outcome) return;
    this.exchange.report(report);
    this.run?.report(report);
  }

  /** Tells the handler to stop. Its outcome is still whatever it does next. */
  abort(reason: Refusal): void {
    if (this.abortReason) return;
    this.abortReason = reason;
    this.#controller?.abort(reason);
    for (const wait of this.#waits ?? []) wait.abort(reason);
  }

  /** Ends the call now, whatever the handler goes on to do. */
  stop(code: 'cancelled' | 'timeout' | 'interrupted', message: string): void {
    this.#settle({ failure: refusal(code, message) });
    this.abort(new Refusal(code, message));
  }

  /** The first outcome stands. */
  end(outcome: Outcome): void {
    this.#settle(outcome);
    // A wait that lost a race would hold the call in memory, uncounted, until its time-out.
    for (const wait of this.#waits ?? []) wait.abort(new Error(OVER));
  }

  #settle(outcome: Outcome): void {
    if (this.outcome) return;
    this.outcome = outcome;
    const deliver = (): void => this.#listener?.deliver(outcome);
    if (this.run) this.run.finish(outcome);
    else if (this.#opening) this.#opening.then((run) => run?.finish(outcome), deliver);
    else deliver();

    clearTimeout(this.#timer);
    this.#resume();
    // A recovered run can be lost again before it has begun, and then holds no place.
    if (!this.#listener) return;
    this.host.workload.leave();
    this.#listener.ended(this, outcome);
  }

  /** Waits with the clock stopped and no place in the workload. `wait` must end when its signal aborts. */
  async park<T>(timeoutMs: number, expired: () => Refusal, wait: (signal: AbortSignal) => Promise<T>): Promise<T> {
    this.assertLive();
    if (!this.#unpark) {
      // Another process has accepted a run that is taken over, so a cap here must not fail it.
      this.#unpark = this.host.workload.park(this.exchange.caller, !this.#takenOver);
      clearTimeout(this.#timer);
      this.#remainingMs -= performance.now() - this.#clockStartedAt;
    }
    const controller = new AbortController();
    const waits = (this.#waits ??= new Set()).add(controller);
    const timer = setTimeout(() => controller.abort(expired()), timeoutMs).unref();
    try {
      return await wait(controller.signal);
    } catch (error) {
      throw controller.signal.aborted ? controller.signal.reason : error;
    } finally {
      clearTimeout(timer);
      waits.delete(controller);
      if (waits.size === 0 && !this.outcome) {
        this.#resume();
        this.#startClock();
      }
    }
  }

  /** An answer that came with the first request. Each serves one ask. */
  takeEarlyAnswer(key: string): JsonObject | undefined {
    const early = (this.#earlyAnswers ??= new Map(Object.entries(this.options.answers ?? {})));
    const answer = early.get(key);
    early.delete(key);
    return answer;
  }

  assertLive(): void {
    if (this.abortReason) throw this.abortReason;
    if (this.outcome) throw new Error(OVER);
  }

  async #open(): Promise<ActiveRun | undefined> {
    const runs = await this.host.runs();
    const { view, run } = await runs.open(this);
    this.run = run;
    this.#listener?.deliver(view);
    return run;
  }

  #resume(): void {
    this.#unpark?.();
    this.#unpark = undefined;
  }

  #startClock(): void {
    clearTimeout(this.#timer);
    this.#clockStartedAt = performance.now();
    this.#timer = setTimeout(timeOut, Math.max(1, Math.ceil(this.#remainingMs)), this);
  }
}

function timeOut(call: Call): void {
  call.host.logger.warn(call.logFields, 'A call timed out');
  call.stop('timeout', 'The call timed out, and its outcome is unknown');
}
