import { setTimeout as sleep } from 'node:timers/promises';
import type { Catalog } from '../core/catalog/catalog.js';
import { digest, randomId } from '../core/digest.js';
import { Refusal } from '../core/errors.js';
import { saveExchange, type Exchange, type Report } from '../core/exchange.js';
import type { Json } from '../core/json.js';
import type { Call, CallHost } from '../core/pipeline/call.js';
import type { Pipeline } from '../core/pipeline/pipeline.js';
import type { EventBus } from '../core/ports.js';
import type { ActiveRun, Answers, RunEvent, Runs, RunView } from '../core/run.js';
import type { RunRecords } from '../store/run-records.types.js';
import { FalseStarts } from './false-starts.js';
import { Followers } from './followers.js';
import { Keeper } from './keeper.js';
import { Lease } from './lease.js';
import { LiveRun, type RunHolder } from './live-run.js';
import { newRecord } from './new-record.js';
import { recover } from './recovery.js';
import type { RunSettings } from './settings.js';
import { StoreCalls, storeUnavailable } from './store-calls.js';
import { asJson, outlastsCaller, viewOf, type Entry, type Message } from './stored-run.js';

const TOPIC = 'run';
/** The bus only hurries a follower. This is what it can rely on. */
const POLL_MS = 1000;
const PAGE_SIZE = 100;
const LEAVE_MS = 5000;
/** A signal may overtake the first write of its run. */
const SIGNAL_WAITS_MS = [50, 450];

type BusEvent =
  | { type: 'changed' | 'message' | 'handed_over'; id: string }
  | { type: 'report'; id: string; report: Report };

export interface EngineOptions extends RunSettings {
  readonly records: RunRecords;
  readonly bus: EventBus;
  readonly host: CallHost;
  readonly pipeline: Pipeline;
  /** The store may have just come back. */
  readonly afterOutage: boolean;
  catalog(): Catalog;
}

const CUT_OFF = 'The server stopped, or lost its store, during the call, and its outcome is unknown';

/** The runs of one process: those that it holds, and its way to those that others hold. */
export class RunEngine implements Runs {
  readonly #live = new Map<string, LiveRun>();
  readonly #followers = new Followers();
  /** Requests that began a run and have no way back to it: sent again, each would begin another. */
  readonly #unrepeatable = new WeakSet<Exchange>();
  readonly #store: StoreCalls;
  readonly #falseStarts: FalseStarts;
  readonly #holder: RunHolder;
  readonly #keeper: Keeper;
  readonly #unsubscribe: () => void;
  #leaveAt = Infinity;
  #closed: Refusal | undefined;

  constructor(private readonly options: EngineOptions) {
    const { records, bus, host } = options;
    this.#store = new StoreCalls(host.logger);
    this.#falseStarts = new FalseStarts(records, (id) => this.#live.has(id));
    const holder: RunHolder = (this.#holder = {
      records,
      taskRetentionMs: options.retentionMs,
      isLeaving: () => performance.now() >= this.#leaveAt,
      changed: (view, watched) => {
        this.#followers.wake(view.id, view);
        if (watched) this.#tell({ type: 'changed', id: view.id });
      },
      reported: ({ view: { id }, call }, report, watched) => {
        this.#followers.report(id, report, call.exchange);
        if (watched) this.#tell({ type: 'report', id, report });
      },
      stalled: (run, error) => {
        // A run that is still being recovered is simply claimed again.
        if (this.#live.get(run.view.id) !== run) run.lose(error);
        this.#followers.fail(storeUnavailable(host.logger, error), run.view.id);
      },
      released: (run) => {
        const { id, outcome } = run.view;
        run.lease.end();
        if (this.#live.get(id) === run) this.#live.delete(id);
        this.#followers.wake(id);
        if (!outcome && holder.isLeaving()) this.#tell({ type: 'handed_over', id });
      },
    });
    const recovery = { ...options, holder, live: this.#live };
    this.#keeper = new Keeper({
      ...recovery,
      falseStarts: this.#falseStarts,
      logger: host.logger,
      recover: (claimed, heldUntil) => recover(recovery, claimed, heldUntil),
    });
    this.#unsubscribe = bus.subscribe(TOPIC, (event) => this.#hear(event as BusEvent));
  }

  async open(call: Call): Promise<{ view: RunView; run?: ActiveRun }> {
    if (this.#closed) throw this.#closed;
    const fresh = newRecord(call, this.options);
    const { records, leaseMs } = this.options;
    const lease = new Lease(Date.now() + leaseMs);
    const { created, record } = await this.#store.run(() =>
      records.create(fresh, leaseMs, call.options.firstWrite).catch((error: unknown) => {
        this.#falseStarts.note(fresh);
        this.#keeper.beat();
        throw error;
      }),
    );
    if (created) {
      const run = new LiveRun(this.#holder, call, { ...fresh, fence: record.fence }, lease);
      this.#live.set(record.id, run);
      if (!call.key && !call.options.runId) this.#unrepeatable.add(call.exchange);
      await (this.#closed ? run.leave() : lease.confirmed());
      return { view: run.view, run };
    }
    const view = viewOf(record);
    if (
      view.owner !== fresh.owner ||
      view.handlerId !== fresh.handler ||
      digest(view.origin.args) !== digest(call.rawArgs)
    ) {
      throw new Refusal(
        'key_reused',
        'This idempotency key was already used with other arguments. Use a new key for a new request.',
      );
    }
    return { view };
  }

  async find(id: string, exchange: Exchange): Promise<RunView | undefined> {
    const view = this.#live.get(id)?.view ?? (await this.#read(id));
    const handler = view?.owner === exchange.caller.owner && this.options.catalog().handlers.get(view.handlerId);
    if (!handler) return undefined;
    try {
      await this.options.pipeline.permit(handler, view.origin.args, exchange);
      return view;
    } catch (error) {
      if (error instanceof Refusal && error.code === 'not_found') return undefined;
      throw error;
    }
  }

  async list(exchange: Exchange, cursor?: string): Promise<{ views: RunView[]; nextCursor?: string }> {
    const { owner } = exchange.caller;
    const [, createdAt, id] = /^(\d{1,15})\.([\w-]+)$/.exec(cursor ?? '') ?? [];
    if (cursor !== undefined && !id) throw new Refusal('invalid_arguments', 'Unknown cursor');
    if (!owner) return { views: [] };
    const records = await this.#store.run(() =>
      this.options.records.list(owner, PAGE_SIZE + 1, id ? { createdAt: Number(createdAt), id } : undefined),
    );
    const page = records.slice(0, PAGE_SIZE).map(viewOf);
    const allowed = await Promise.all(
      page.map(async (view) => {
        const handler = this.options.catalog().handlers.get(view.handlerId);
        return handler && (await this.options.pipeline.allows(handler, view.origin.args, exchange)) ? view : undefined;
      }),
    );
    const last = records.length > PAGE_SIZE ? page.at(-1) : undefined;
    return { views: allowed.filter((view) => !!view), nextCursor: last && `${last.createdAt}.${last.id}` };
  }

  async answer(view: RunView, exchange: Exchange, answers: Answers): Promise<void> {
    const awaited = Object.entries(answers).filter(([key]) => Object.hasOwn(view.asks, key));
    if (awaited.length === 0) return;
    await this.#send(
      view.id,
      { type: 'answer', answers: Object.fromEntries(awaited), from: saveExchange(exchange) },
      exchange,
    );
  }

  async *follow(start: RunView, exchange: Exchange, answers: Answers = {}): AsyncGenerator<RunView, void> {
    if (start.outcome) return yield start;
    const { id } = start;
    const follower = this.#followers.add(id, exchange);
    let following = true;
    exchange.hangup.listen((reason) => {
      follower.wake();
      if (following && reason === 'cancelled' && !outlastsCaller(start))
        this.#send(id, { type: 'abort' }).catch(() => {});
    });
    let unsent = Object.keys(answers).filter((key) => Object.hasOwn(start.asks, key));
    const answered = unsent;
    try {
      for (let seen = -1; !exchange.hangup.reason; await follower.next(this.#live.has(id) ? undefined : POLL_MS)) {
        const error = follower.error ?? this.#closed;
        if (error && !follower.told?.outcome) throw error;
        const view = follower.told?.outcome
          ? follower.told
          : (this.#live.get(id)?.view ?? (await this.#read(id, 'watch')));
        if (!view) throw new Refusal('not_found', 'The run has expired');
        // After `watch`, so that the holder knows to pass on what follows.
        if (unsent.length > 0) await this.answer(start, exchange, answers);
        unsent = [];
        if (view.version === seen || answered.some((key) => Object.hasOwn(view.asks, key))) continue;
        seen = view.version;
        yield view;
        if (view.outcome) return;
      }
    } catch (error) {
      if (!(error instanceof Refusal && error.retryable && this.#unrepeatable.has(exchange))) throw error;
      this.#live.get(id)?.receive({ type: 'abort' }, {});
      throw new Refusal('interrupted', CUT_OFF, undefined, error);
    } finally {
      following = false;
      this.#followers.remove(id, follower);
    }
  }

  async cancel(view: RunView, exchange: Exchange): Promise<RunView> {
    if (!view.outcome) await this.#send(view.id, { type: 'cancel' });
    let last = view;
    for await (last of this.follow(view, exchange));
    return last;
  }

  async events(id: string, afterSeq: number): Promise<RunEvent[]> {
    const entries = await this.#store.run(() => this.options.records.entries(id, afterSeq));
    return entries.map(({ payload }) => payload as unknown as Entry).filter((entry) => 'seq' in entry);
  }

  async signal(id: string, name: string, value: Json): Promise<boolean> {
    for (const waitMs of SIGNAL_WAITS_MS) {
      if (await this.#post(id, { type: 'signal', name, value })) return true;
      if ((await this.#read(id))?.outcome) return false;
      await sleep(waitMs);
    }
    return this.#post(id, { type: 'signal', name, value });
  }

  /** For a process that closes within `timeoutMs`. It takes over no more runs, and from half-time its own move. */
  retire(timeoutMs: number): void {
    this.#leaveAt = performance.now() + timeoutMs / 2;
    this.#keeper.retire();
  }

  /** Hands resumable runs over, and ends the others as interrupted. */
  async close(): Promise<void> {
    this.#leaveAt = 0;
    await this.#keeper.stop();
    const closed = (this.#closed = new Refusal(
      'unavailable',
      'The server is shutting down. Send the same request again.',
    ));
    const patience = new AbortController();
    await Promise.race([
      Promise.all([...this.#live.values()].map((run) => run.leave())),
      sleep(LEAVE_MS, undefined, patience).catch(() => {}),
    ]);
    patience.abort();
    for (const run of this.#live.values()) run.lose();
    this.#followers.fail(closed);
    this.#unsubscribe();
  }

  async #read(id: string, how: 'get' | 'watch' = 'get'): Promise<RunView | undefined> {
    const record = await this.#store.run(() => this.options.records[how](id));
    return record && viewOf(record);
  }

  /** Goes through the store only if another process holds the run. */
  async #send(id: string, message: Message, exchange?: Exchange): Promise<void> {
    const run = this.#live.get(id);
    if (run && !run.isEnding) run.receive(message, { exchange });
    else await this.#post(id, message);
  }

  async #post(runId: string, message: Message): Promise<boolean> {
    const id = randomId();
    if (!(await this.#store.run(() => this.options.records.post({ id, runId, payload: asJson(message) }))))
      return false;
    const run = this.#live.get(runId);
    if (run) run.receive(message, { id });
    else this.#tell({ type: 'message', id: runId });
    return true;
  }

  #tell(event: BusEvent): void {
    // Whoever misses it polls.
    this.options.bus.publish(TOPIC, asJson(event)).catch(() => {});
  }

  #hear(event: BusEvent): void {
    if (event.type === 'report') this.#followers.report(event.id, event.report);
    else if (event.type === 'changed') this.#followers.wake(event.id);
    else if (event.type === 'handed_over') this.#keeper.beat();
    else if (this.#live.has(event.id)) this.#keeper.readInbox().catch(() => {});
  }
}
