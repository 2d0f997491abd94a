import { ProtocolError, specTypeSchemas } from '@modelcontextprotocol/client';
import type { CallToolResult, RequestOptions } from '@modelcontextprotocol/client';
import { hasCode, RemoteError } from '../errors.js';
import { sleep } from '../waiting.js';
import { answerAll } from './answers.js';
import type { Connection } from './connection.js';
import type { Link } from './link.js';
import type { CallOptions } from './options.js';
import { handlersOf, request } from './request.js';

const DEFAULT_POLL_MS = 1000;
const MIN_POLL_MS = 50;

export interface TaskState {
  readonly status: 'working' | 'input_required' | 'completed' | 'failed' | 'cancelled';
  readonly statusMessage?: string;
}

/** The 2026 extension puts asks and outcomes into the state. In 2025 both come through `tasks/result`. */
interface Snapshot extends TaskState {
  readonly pollMs?: number;
  readonly isModern: boolean;
  readonly inputRequests?: Record<string, unknown>;
  readonly result?: unknown;
  readonly error?: { code: number; message: string; data?: unknown };
}

/**
 * A tool call that goes on at the server, in either era.
 *
 * @example
 * const started = await reports.startTask('build_report', { month: '2026-03' });
 * const result = started.task ? await started.task.result() : started.result;
 */
export class McpTask {
  readonly #connection: Connection;

  constructor(
    connection: Connection,
    readonly id: string,
  ) {
    this.#connection = connection;
  }

  /** Polls once. */
  async status(options: CallOptions = {}): Promise<TaskState> {
    const { status, statusMessage } = await this.#poll(options);
    return { status, ...(statusMessage !== undefined && { statusMessage }) };
  }

  /** Polls to the end, answering the task's asks. A new status message counts as progress. Aborting stops only the wait. */
  async result(options: CallOptions = {}): Promise<CallToolResult> {
    const answered = new Set<string>();
    let lastMessage: string | undefined;
    let progress = 0;
    for (;;) {
      const task = await this.#poll(options);
      if (task.statusMessage && task.statusMessage !== lastMessage) {
        lastMessage = task.statusMessage;
        options.onProgress?.({ progress: ++progress, message: lastMessage });
      }
      if (task.status === 'cancelled')
        throw new RemoteError('cancelled', 'The task was cancelled', { mayHaveRun: true });
      if (task.error) throw ProtocolError.fromError(task.error.code, task.error.message, task.error.data);
      if (task.result) return task.result as CallToolResult;
      if (task.inputRequests) await this.#answer(task.inputRequests, answered, options);
      if (!task.isModern && task.status !== 'working') {
        const result = await this.#fetchResult(task, options);
        if (result) return result;
      }
      await sleep(Math.max(task.pollMs ?? DEFAULT_POLL_MS, MIN_POLL_MS), options.signal);
    }
  }

  /** Asks the server to stop. The task may still finish. */
  async cancel(options: CallOptions = {}): Promise<void> {
    await this.#send(options, async (link, sdkOptions) => {
      if (link.isModern) return link.tasks.cancel(this.id, sdkOptions);
      await link.client.request(this.#legacy('tasks/cancel'), specTypeSchemas.Result, sdkOptions);
    });
  }

  #poll(options: CallOptions): Promise<Snapshot> {
    return this.#send(options, async (link, sdkOptions) => {
      if (link.isModern) {
        const task = await link.tasks.get(this.id, sdkOptions);
        return { ...task, pollMs: task.pollIntervalMs, isModern: true };
      }
      const task = await link.client.request(this.#legacy('tasks/get'), specTypeSchemas.GetTaskResult, sdkOptions);
      return { status: task.status, statusMessage: task.statusMessage, pollMs: task.pollInterval, isModern: false };
    });
  }

  /** A poll may still show an ask that was answered, and nobody should be asked twice. */
  async #answer(requests: Record<string, unknown>, answered: Set<string>, options: CallOptions): Promise<void> {
    const open = Object.entries(requests).filter(([key]) => !answered.has(key));
    if (open.length === 0) return;
    const answers = await answerAll(Object.fromEntries(open), handlersOf(this.#connection, options), options.signal);
    await this.#send(options, (link, sdkOptions) => link.tasks.update(this.id, answers, sdkOptions));
    for (const [key] of open) answered.add(key);
  }

  async #fetchResult(task: Snapshot, options: CallOptions): Promise<CallToolResult | undefined> {
    const kind = { repeatable: true, asker: { topic: 'tasks/result', taskId: this.id } };
    try {
      return await request(this.#connection, kind, options, (link, sdkOptions) =>
        link.client.request(this.#legacy('tasks/result'), specTypeSchemas.CallToolResult, sdkOptions),
      );
    } catch (error) {
      // The request stays open until the task ends, which may be long after the ask.
      if (task.status === 'input_required' && hasCode(error, 'timeout')) return undefined;
      throw error;
    }
  }

  #legacy(method: string): { method: string; params: { taskId: string } } {
    return { method, params: { taskId: this.id } };
  }

  #send<T>({ signal, timeoutMs }: CallOptions, send: (link: Link, options: RequestOptions) => Promise<T>): Promise<T> {
    return request(this.#connection, { repeatable: true }, { signal, timeoutMs }, send);
  }
}
