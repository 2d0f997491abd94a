import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { httpUrl } from '../credentials.js';
import { hasCode, RemoteError } from '../errors.js';
import { sleep } from '../waiting.js';
import { deduplicates, dialectAt, endpointsOf, findCard } from './card.js';
import type { AgentCard } from './card.js';
import { explain, METHOD_NOT_FOUND, VERSION_NOT_SUPPORTED } from './errors.js';
import { agentFetch, DEFAULT_TIMEOUT_MS } from './http.js';
import type { HttpSettings } from './http.js';
import { isBusy } from './types.js';
import type { A2aEvent, A2aInput, A2aTask, A2aVersion, Dialect, Outgoing } from './types.js';

const FIRST_POLL_MS = 50;
const SLOWEST_POLL_MS = 2000;

export interface A2aClientOptions extends HttpSettings {
  /** The agent's base URL, or that of its card. */
  url: string | URL;
  /** Speaks only this version. Default: the newest that the card offers. */
  version?: A2aVersion;
  /** The agent runs a repeated message id once, so a message that may have arrived can be retried. Default: as its card says. */
  deduplicates?: boolean;
  signal?: AbortSignal;
}

export interface A2aCallOptions {
  /** Aborting it stops the wait, not the task. */
  signal?: AbortSignal;
}

export interface A2aSendOptions extends A2aCallOptions {
  /** Default: a new UUID. Give your own to send a message again after a crash. */
  messageId?: string;
  contextId?: string;
  /** The task that this message belongs to. */
  taskId?: string;
  metadata?: Record<string, unknown>;
}

/**
 * Another agent, in whichever version of A2A its card asks for.
 *
 * @example
 * const billing = await A2aClient.connect({ url: 'https://billing.example.com', token });
 * let task = await billing.wait(await billing.send('Refund INV-1234'));
 * if (task.state === 'input-required') task = await billing.wait(await billing.answer(task, 'yes'));
 */
export class A2aClient {
  #dialect: Dialect;
  readonly #untried: Dialect[];
  readonly #peer: string;
  readonly #timeoutMs: number;

  static async connect(options: A2aClientOptions): Promise<A2aClient> {
    const base = httpUrl(options.url);
    const http = agentFetch(options);
    const card = await findCard(base, http.repeatable, options.signal);
    const resends = options.deduplicates ?? deduplicates(card);
    const endpoints = endpointsOf(card).filter(({ version }) => version === (options.version ?? version));
    const best = endpoints.filter(
      (one, index) => endpoints.findIndex(({ version }) => version === one.version) === index,
    );
    const [first, ...others] = await Promise.all(best.map((endpoint) => dialectAt(endpoint, base, http, resends)));
    if (first) return new A2aClient(card, first, others, base.origin, options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
    const wanted = options.version ?? '1.0, 0.3 or 0.1';
    throw new RemoteError('unsupported', `${base.origin} offers no JSON-RPC or HTTP+JSON endpoint for A2A ${wanted}`);
  }

  private constructor(
    readonly card: AgentCard,
    dialect: Dialect,
    untried: Dialect[],
    peer: string,
    timeoutMs: number,
  ) {
    this.#dialect = dialect;
    this.#untried = untried;
    this.#peer = peer;
    this.#timeoutMs = timeoutMs;
  }

  /** The version in use. */
  get version(): A2aVersion {
    return this.#dialect.version;
  }

  /** Resolves as soon as the agent has taken the message. The task may still be working. */
  async send(input: A2aInput, options: A2aSendOptions = {}): Promise<A2aTask> {
    const message = outgoing(input, options);
    return this.#speak((dialect) => dialect.send(message, options.signal), options.signal);
  }

  /** Yields the task's events, and last the task once it has ended or needs input. If the stream breaks, it polls. */
  async *stream(input: A2aInput, options: A2aSendOptions = {}): AsyncGenerator<A2aEvent> {
    const message = outgoing(input, options);
    let last: A2aTask | string;
    if (this.card.capabilities?.streaming) {
      last = yield* this.#events(message, options.signal);
    } else {
      last = await this.#speak((dialect) => dialect.send(message, options.signal), options.signal);
      if (isBusy(last.state)) yield { type: 'task', task: last };
    }
    yield { type: 'task', task: await this.wait(last, options) };
  }

  async get(task: A2aTask | string, { signal }: A2aCallOptions = {}): Promise<A2aTask> {
    const id = idOf(task);
    return this.#speak((dialect) => dialect.get(id, signal), signal);
  }

  /** Polls until the task has ended or needs input. */
  async wait(task: A2aTask | string, options: A2aCallOptions = {}): Promise<A2aTask> {
    const known = typeof task === 'string' ? await this.get(task, options) : task;
    return this.#pollWhile(known, ({ state }) => isBusy(state), options);
  }

  /** Sends what a task asked for. */
  async answer(task: A2aTask, input: A2aInput, options: A2aSendOptions = {}): Promise<A2aTask> {
    const reply = await this.send(input, { ...options, taskId: idOf(task), contextId: task.contextId });
    return this.version === '0.1' || isBusy(task.state) ? reply : this.#untilRead(task, reply, options);
  }

  async cancel(task: A2aTask | string, { signal }: A2aCallOptions = {}): Promise<A2aTask> {
    const id = idOf(task);
    return this.#speak((dialect) => dialect.cancel(id, signal), signal);
  }

  /** `known` may be the task from before the agent read the answer, and the user would be asked twice. */
  async #untilRead(asking: A2aTask, known: A2aTask, options: A2aCallOptions): Promise<A2aTask> {
    const until = Date.now() + this.#timeoutMs;
    const statusOf = ({ state, message, timestamp }: A2aTask): unknown => [state, message, timestamp];
    const isUnread = (task: A2aTask): boolean =>
      isDeepStrictEqual(statusOf(task), statusOf(asking)) && Date.now() < until;
    return this.#pollWhile(known, isUnread, options);
  }

  async #pollWhile(known: A2aTask, goesOn: (task: A2aTask) => boolean, options: A2aCallOptions): Promise<A2aTask> {
    let task = known;
    for (let pauseMs = FIRST_POLL_MS; goesOn(task); pauseMs = Math.min(pauseMs * 1.5, SLOWEST_POLL_MS)) {
      await sleep(pauseMs, options.signal);
      task = await this.get(task, options);
    }
    return task;
  }

  /** Returns the task if it is known, or else its id. */
  async *#events(message: Outgoing, outer: AbortSignal | undefined): AsyncGenerator<A2aEvent, A2aTask | string> {
    const done = new AbortController();
    const signal = outer ? AbortSignal.any([outer, done.signal]) : done.signal;
    let taskId: string | undefined;
    let asking: A2aTask | undefined;
    try {
      const [events, first] = await this.#speak(async (dialect) => {
        const opened = dialect.stream(message, signal);
        return [opened, await opened.next()] as const;
      }, outer);
      for (let next = first; !next.done; next = await events.next()) {
        const event = next.value;
        // A stream that goes on with a task starts with that task as it was, still waiting.
        const isOld = event.type === 'task' && event.task.id !== undefined && event.task.id === message.taskId;
        if (event.type === 'task' && !isBusy(event.task.state) && !isOld) return event.task;
        taskId = event.type === 'task' ? event.task.id : event.taskId;
        asking = event.type === 'task' && event.task.state.endsWith('-required') ? event.task : undefined;
        if (event.type !== 'task' || isBusy(event.task.state)) yield event;
        if (event.type === 'status' && !isBusy(event.status.state)) break;
      }
    } catch (thrown) {
      outer?.throwIfAborted();
      const error = explain(thrown, this.#peer);
      if (taskId === undefined || !hasCode(error, 'interrupted')) throw error;
      if (asking) return await this.#untilRead(asking, asking, { signal: outer });
    } finally {
      done.abort();
    }
    if (taskId !== undefined) return taskId;
    throw new RemoteError('interrupted', `The stream of ${this.#peer} ended before its first event`, {
      mayHaveRun: true,
    });
  }

  /** An agent that knows no such method has done nothing, so until one has worked the next version can be tried. */
  async #speak<T>(request: (dialect: Dialect) => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    for (;;) {
      const dialect = this.#dialect;
      try {
        const result = await request(dialect);
        this.#untried.length = 0;
        return result;
      } catch (thrown) {
        signal?.throwIfAborted();
        const error = explain(thrown, this.#peer);
        const isOtherVersion = error.rpcCode === METHOD_NOT_FOUND || error.rpcCode === VERSION_NOT_SUPPORTED;
        if (!isOtherVersion) throw error;
        if (this.#dialect === dialect) this.#dialect = this.#untried.shift() ?? dialect;
        if (this.#dialect === dialect) throw error;
      }
    }
  }
}

function outgoing(
  input: A2aInput,
  { messageId = randomUUID(), taskId, contextId, metadata }: A2aSendOptions,
): Outgoing {
  const parts = typeof input === 'string' ? [{ text: input }] : input;
  const isWhole = parts.every(
    ({ text, data, url, raw }) => [text, data, url, raw].filter((v) => v !== undefined).length === 1,
  );
  if (parts.length === 0 || !isWhole)
    throw new TypeError('A message needs parts, each with one of text, data, url and raw');
  return { messageId, taskId, contextId, metadata, parts };
}

function idOf(task: A2aTask | string): string {
  const id = typeof task === 'string' ? task : task.id;
  if (id) return id;
  throw new TypeError('This is a direct reply, not a task. To go on, `send` with its `contextId`');
}
