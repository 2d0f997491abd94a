import { cancellation, CANCELLED, INTERRUPTED, Refusal } from '../core/errors.js';
import { absentExchange, type Exchange, type Report } from '../core/exchange.js';
import type { Json, JsonObject } from '../core/json.js';
import type { ArtifactChunk, Outcome } from '../core/outcome.js';
import type { Call } from '../core/pipeline/call.js';
import type { ActiveRun, Answers, Ask, RunView } from '../core/run.js';
import type { RunEntry, RunRecord, RunRecords } from '../store/run-records.types.js';
import { Journal } from './journal.js';
import { cutOffAtWork, keptOutcome } from './key-fate.js';
import type { Lease } from './lease.js';
import { RunWriter, type Snapshot } from './run-writer.js';
import { finishedState, outlastsCaller, stateOf, viewOf } from './stored-run.js';
import type { Entry, JournalEntry, Message, StoredState } from './stored-run.js';

const PROGRESS_SAVE_MS = 250;
/** Past this many unwritten events, progress only replaces the last figure. */
const MOST_UNWRITTEN_EVENTS = 100;

/** What a run needs from the process that holds it. */
export interface RunHolder {
  readonly records: RunRecords;
  readonly taskRetentionMs: number;
  /** The process is about to close, so a run should move before it begins another step. */
  isLeaving(): boolean;
  changed(view: RunView, watched: boolean): void;
  reported(run: LiveRun, report: Report, watched: boolean): void;
  stalled(run: LiveRun, error: unknown): void;
  /** The run is finished, or is no longer this process's. */
  released(run: LiveRun): void;
}

/** A run whose method is alive in this process. Only its holder writes a run. */
export class LiveRun implements ActiveRun {
  /** As last stored. */
  view: RunView;
  readonly #writer: RunWriter;
  #state: StoredState;
  #key: string | null;
  #watched = false;
  #progressTimer: NodeJS.Timeout | undefined;
  #journal: Journal | undefined;
  /** Checks, after each stored message, whether a wait is over. */
  readonly #waits = new Set<() => void>();
  readonly #awaitedKeys = new Set<string>();
  #seenMessages: Set<string> | undefined;
  /** Chunks that an earlier start of the method has sent. */
  #chunksToSkip = 0;
  #stepsUnderWay = 0;
  #lost = false;

  constructor(
    private readonly holder: RunHolder,
    readonly call: Call,
    record: RunRecord,
    readonly lease: Lease,
    /** Given for a run that is taken over. */
    earlier?: readonly RunEntry[],
  ) {
    this.view = viewOf(record);
    this.#state = stateOf(record);
    this.#key = record.key;
    if (earlier) {
      const entries = earlier.map(({ payload }) => payload as unknown as Entry);
      this.#journal = new Journal(entries);
      this.#chunksToSkip = entries.filter(({ type }) => type === 'artifact').length;
      if (cutOffAtWork(this.#state, entries)) this.#state = { ...this.#state, mayHaveActed: true };
    }
    this.#writer = new RunWriter(holder.records, record, earlier?.at(-1)?.seq ?? 0, {
      snapshot: () => this.#snapshot(),
      written: (stored, watched) => this.#written(stored, watched),
      stalled: (unstored, error) => {
        // Nothing depends on the record of a plain call's end, so its caller need not wait for one.
        if (unstored.finished && !this.outlastsCaller) holder.changed(viewOf(unstored), false);
        holder.stalled(this, error);
      },
      lost: (err) => this.lose(err),
    });
  }

  get isEnding(): boolean {
    return this.#state.outcome !== undefined || this.#state.handedOver === true;
  }

  get outlastsCaller(): boolean {
    return outlastsCaller({ ...this.view, task: this.#state.task });
  }

  private get journal(): Journal {
    return (this.#journal ??= new Journal());
  }

  async ask(name: string, ask: Ask, signal: AbortSignal): Promise<JsonObject> {
    signal.throwIfAborted();
    const asked = this.journal.place(name, ask);
    const { key } = asked;
    const recorded = this.journal.answerTo(key);
    if (recorded) return recorded;

    this.#record(asked);
    this.#awaitedKeys.add(key);
    this.#setAsks({ ...this.#state.asks, [key]: ask });
    try {
      return await this.#until(() => this.journal.answerTo(key), signal);
    } finally {
      this.#awaitedKeys.delete(key);
      if (Object.hasOwn(this.#state.asks, key)) this.#withdraw([key]);
    }
  }

  async nextSignal(name: string, signal: AbortSignal): Promise<Json> {
    signal.throwIfAborted();
    return (await this.#until(() => this.journal.takeSignal(name), signal)).value;
  }

  async step(name: string, work: () => Promise<Json | undefined>): Promise<Json | undefined> {
    const { key, done } = this.journal.nextStep(name);
    if (done) return structuredClone(done.result);
    if (this.#stepsUnderWay === 0 && this.holder.isLeaving()) await this.leave();
    this.#stepsUnderWay++;
    try {
      if (this.#withdrawStale()) await this.#saveOrThrow();
      await this.lease.confirmed();
      const result = await work();
      this.#record({ type: 'step', key, result: structuredClone(result) });
      await this.#saveOrThrow();
      return result;
    } finally {
      this.#stepsUnderWay--;
    }
  }

  async detach(): Promise<void> {
    this.#state = { ...this.#state, task: true, retentionMs: this.holder.taskRetentionMs };
    await this.#saveOrThrow();
  }

  async append(chunk: ArtifactChunk): Promise<void> {
    if (this.#chunksToSkip-- > 0) return;
    const lastEvent = this.#writer.append((seq) => ({ type: 'artifact', seq, at: Date.now(), chunk }));
    this.#state = { ...this.#state, lastEvent };
    await this.#saveOrThrow();
  }

  report(report: Report): void {
    this.holder.reported(this, report, this.#watched);
    if (report.type !== 'progress') return;
    this.#state = { ...this.#state, progress: report };
    if (this.view.origin.streamed) {
      if (this.#writer.backlog < MOST_UNWRITTEN_EVENTS) this.#logStatus();
      void this.#writer.save();
    } else if (this.#state.task) {
      this.#progressTimer ??= setTimeout(() => {
        this.#progressTimer = undefined;
        void this.#writer.save();
      }, PROGRESS_SAVE_MS).unref();
    }
  }

  finish(outcome: Outcome): void {
    if (this.isEnding) return;
    const kept = this.#key ? keptOutcome(outcome, this.call, this.#state) : undefined;
    if (!kept) this.#key = null;
    this.#state = finishedState(this.#state, kept ?? outcome);
    void this.#writer.save();
  }

  /** Takes a message. `id` is its place in the store's inbox; `exchange` is its request, if this process has that. */
  receive(message: Message, { id, exchange }: { id?: string; exchange?: Exchange }): void {
    if (this.isEnding || (id && this.#seenMessages?.has(id))) return;
    if (id) {
      (this.#seenMessages ??= new Set()).add(id);
      this.#writer.consume(id);
    }
    if (message.type === 'answer') this.#takeAnswers(message.answers, exchange ?? absentExchange(message.from));
    else if (message.type === 'signal') this.#record(message);
    else if (message.type === 'cancel') this.call.stop('cancelled', CANCELLED);
    else if (!this.outlastsCaller) this.call.abort(cancellation());
    void this.#writer.save();
  }

  /** For a process that is closing: a resumable run goes to another, and any other ends as interrupted. */
  async leave(): Promise<void> {
    if (this.#state.resumable && !this.isEnding) this.#state = { ...this.#state, handedOver: true };
    this.call.stop('interrupted', INTERRUPTED);
    await this.#writer.save();
  }

  /** Gives the run up with no write. Whoever claims it decides its end. */
  lose(err?: unknown): void {
    if (this.#lost) return;
    this.#lost = true;
    this.#writer.stop();
    const { host, logFields } = this.call;
    host.logger.error(
      { ...logFields, err, unstoredStatus: this.#state.outcome && this.#state.status },
      'This process has lost a run',
    );
    this.call.stop('interrupted', INTERRUPTED);
    this.holder.released(this);
  }

  save(): Promise<boolean> {
    return this.#writer.save();
  }

  #takeAnswers(answers: Answers, exchange: Exchange): void {
    const taken = Object.entries(answers).filter(([key]) => Object.hasOwn(this.#state.asks, key));
    if (taken.length === 0) return;
    this.call.exchange = exchange;
    for (const [key, answer] of taken) this.#record({ type: 'answer', key, answer });
    this.#withdraw(taken.map(([key]) => key));
  }

  /** Resolves once `find` gives something and that is stored, so that a process that lost the run cannot act on it. */
  async #until<T>(find: () => T | undefined, signal: AbortSignal): Promise<T> {
    const found =
      find() ??
      (await new Promise<T>((resolve, reject) => {
        const check = (): void => {
          const value = signal.aborted ? undefined : find();
          if (value === undefined && !signal.aborted) return;
          this.#waits.delete(check);
          signal.removeEventListener('abort', check);
          if (value === undefined) reject(signal.reason as Error);
          else resolve(value);
        };
        this.#waits.add(check);
        signal.addEventListener('abort', check);
      }));
    await this.#saveOrThrow();
    return found;
  }

  #record(entry: JournalEntry): void {
    this.journal.note(entry);
    if (this.#state.resumable) this.#writer.append(() => entry);
    for (const check of this.#waits) check();
  }

  #withdraw(keys: readonly string[]): void {
    this.#setAsks(Object.fromEntries(Object.entries(this.#state.asks).filter(([key]) => !keys.includes(key))));
  }

  #setAsks(asks: StoredState['asks']): void {
    if (this.isEnding) return;
    const status = Object.keys(asks).length > 0 ? 'input_required' : 'working';
    this.#state = { ...this.#state, asks, status, asked: this.journal.asked };
    void this.#writer.save();
  }

  #logStatus(): void {
    const { status, asks, progress } = this.#state;
    const lastEvent = this.#writer.append((seq) => ({ type: 'status', seq, at: Date.now(), status, asks, progress }));
    this.#state = { ...this.#state, lastEvent };
  }

  /** Once the method waits again or begins a new step, the questions that only an earlier start of it put are void. */
  #withdrawStale(): boolean {
    const stale = Object.keys(this.#state.asks).filter((key) => !this.#awaitedKeys.has(key));
    if (stale.length > 0) this.#withdraw(stale);
    return stale.length > 0;
  }

  #snapshot(): Snapshot {
    if (this.#waits.size > 0) this.#withdrawStale();
    if (this.view.origin.streamed && !this.#state.outcome && this.#state.asks !== this.view.asks) this.#logStatus();
    return { state: this.#state, key: this.#key };
  }

  #written(record: RunRecord, watched: boolean): void {
    this.view = viewOf(record);
    this.#watched = watched;
    this.holder.changed(this.view, watched);
    if (!record.finished && !stateOf(record).handedOver) return;
    clearTimeout(this.#progressTimer);
    this.holder.released(this);
  }

  async #saveOrThrow(): Promise<void> {
    if (!(await this.#writer.save())) throw new Refusal('interrupted', INTERRUPTED);
    this.call.assertLive();
  }
}
