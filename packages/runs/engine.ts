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
import { StoreError } from '../store/store-error.js';
import { Followers } from './followers.js';
import { Keeper } from './keeper.js';
import { LiveRun, type RunHolder } from './live-run.js';
import { newRecord } from './new-record.js';
import { recover } from './recovery.js';
import type { RunSettings } from './settings.js';
import { asJson, viewOf, type Entry, type Message } from './stored-run.js';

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
  catalog(): Catalog;
}

const storeAway = (cause: unknown): Refusal =>
  new Refusal('unavailable', "The server's store is unavailable. Send the same request again later.", undefined, cause);

/** The runs of one process: those that it holds, and its way to those that others hold. */
export class RunEngine implements Runs {
  readonly #live = new Map<string, LiveRun>();
  readonly #followers = new Followers();
  readonly #holder: RunHolder;
  readonly #keeper: Keeper;
  readonly #unsubscribe: () => void;
  #closed: Refusal | undefined;

  constructor(private readonly options: EngineOptions) {
    const { records, bus, leaseMs, host } = options;
    const holder: RunHolder = (this.#holder = {
      records,
      taskRetentionMs: options.retentionMs,
      changed: (view, watched) => {
        this.#followers.wake(view.id, view);
        if (watched) this.#tell({ type: 'changed', id: view.id });
      },
      reported: ({ view: { id }, call }, report, watched) => {
        this.#followers.report(id, report, call.exchange);
        if (watched) this.#tell({ type: 'report', id, report });
      },
      stalled: ({ view }, error) => this.#followers.fail(storeAway(error), view.id),
      released: (run) => {
        if (this.#live.get(run.view.id) === run) this.#live.delete(run.view.id);
        this.#followers.wake(run.view.id);
      },
    });
    const recovery = { ...options, holder, live: this.#live };
    this.#keeper = new Keeper({
      records,
      leaseMs,
      live: this.#live,
      logger: host.logger,
      recover: (claimed) => recover(recovery, claimed),
    });
    this.#unsubscribe = bus.subscribe(TOPIC, (event) => this.#hear(event as BusEvent));
  }

  async open(call: Call): Promise<{ view: RunView; run?: ActiveRun }> {
    if (this.#closed) throw this.#closed;
    const fresh = newRecord(call, this.options);
    const { created, record } = await this.#stored(this.options.records.create(fresh, this.options.leaseMs));
    if (created) {
      const run = new LiveRun(this.#holder, call, { ...fresh, fence: record.fence });
      this.#live.set(record.id, run);
      if (this.#closed) await run.leave();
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
    const records = await this.#stored(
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
      const outlasts = start.keyed || start.task || start.origin.streamed;
      if (following && reason === 'cancelled' && !outlasts) this.#send(id, { type: 'abort' }).catch(() => {});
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
    const entries = await this.#stored(this.options.records.entries(id, afterSeq));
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

  /** For a process that is draining: it takes over no more runs. */
  retire(): void {
    this.#keeper.retire();
  }

  /** Hands resumable runs over, and ends the others as interrupted. */
  async close(): Promise<void> {
    await this.#keeper.stop();
    const closed = (this.#closed = new Refusal(
      'unavailable',
      'The server is shutting down. Send the same request again.',
    ));
    const runs = [...this.#live.values()];
    const patience = new AbortController();
    await Promise.race([
      Promise.all(runs.map((run) => run.leave())),
      sleep(LEAVE_MS, undefined, patience).catch(() => {}),
    ]);
    patience.abort();
    for (const run of this.#live.values()) run.lose();
    if (runs.some(({ view }) => !view.outcome)) this.#tell({ type: 'handed_over', id: '' });
    this.#followers.fail(closed);
    this.#unsubscribe();
  }

  async #read(id: string, how: 'get' | 'watch' = 'get'): Promise<RunView | undefined> {
    const record = await this.#stored(this.options.records[how](id));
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
    if (!(await this.#stored(this.options.records.post({ id, runId, payload: asJson(message) })))) return false;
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

  async #stored<T>(work: Promise<T>): Promise<T> {
    try {
      return await work;
    } catch (err) {
      if (!(err instanceof StoreError && err.transient)) throw err;
      this.options.host.logger.error({ err }, 'The store is unavailable');
      throw storeAway(err);
    }
  }
}
