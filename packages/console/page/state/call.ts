import { batch, computed, signal } from '@preact/signals';
import { problemOf, type Problem } from '../protocol/http.js';
import type { Asks, Result, Round, Task } from '../protocol/mcp-types.js';
import { mcp, type McpOptions, type Params } from '../protocol/mcp.js';
import { callerName } from './persona.js';
import { kept } from './stored.js';

const MOST_LOGS = 200;
/** The question is still open after these, so the user can change the caller and answer again. */
const MENDABLE: readonly unknown[] = ['insufficient_scope', 'forbidden', 'rate_limited'];

type Status = 'working' | 'input_required' | 'completed' | 'failed' | 'cancelled';

export interface Progress {
  readonly progress?: number;
  readonly total?: number;
  readonly message?: string;
}

/** The calls that became tasks, newest first. */
export const tasks = signal<readonly Call[]>([]);
export const latestCall = kept(() => signal<Call | undefined>(undefined));

/** One call of a tool, a prompt or a resource, through all its rounds and its task. */
export class Call {
  readonly startedAt = new Date();
  readonly caller = callerName.peek();
  readonly status = signal<Status>('working');
  readonly progress = signal<Progress>({});
  readonly logs = signal<readonly Params[]>([]);
  readonly asks = signal<Asks>({});
  readonly result = signal<Result | undefined>(undefined);
  readonly problem = signal<Problem | undefined>(undefined);
  readonly taskId = signal<string | undefined>(undefined);
  /** Why the present caller cannot follow its task. */
  readonly unreachable = signal<Problem | undefined>(undefined);
  readonly shownStatus = computed(() => (this.unreachable.value ? 'unknown' : this.status.value));
  readonly over = computed(() => this.status.value !== 'working' && this.status.value !== 'input_required');
  readonly #aborter = new AbortController();
  #requestState: string | undefined;

  constructor(
    readonly method: 'tools/call' | 'prompts/get' | 'resources/read',
    readonly params: Params,
    private readonly options: Pick<McpOptions, 'tasks' | 'mirrored'> = {},
  ) {
    void this.#round({});
  }

  /** Sends an answer to each of the open questions. */
  answer(inputResponses: Params): void {
    const asked = this.asks.value;
    const taskId = this.taskId.value;
    this.#become('working');
    if (!taskId) return void this.#round({ inputResponses, requestState: this.#requestState }, asked);
    mcp('tasks/update', { taskId, inputResponses }).catch((error: unknown) =>
      this.#become('input_required', { asks: asked, problem: problemOf(error) }),
    );
  }

  cancel(): void {
    const taskId = this.taskId.value;
    if (!taskId) return this.#aborter.abort();
    mcp('tasks/cancel', { taskId }).catch((error: unknown) => (this.problem.value = problemOf(error)));
  }

  updateTask({ status, statusMessage, inputRequests, result, error }: Task): void {
    this.progress.value = { message: statusMessage };
    if (result) this.#finish(result);
    else this.#become(status, { asks: inputRequests, problem: error && { ...error.data, message: error.message } });
  }

  async #round(more: Params, asked?: Asks): Promise<void> {
    const { signal: aborted } = this.#aborter;
    const onNotification = (method: string, params: Params): void => {
      if (method === 'notifications/progress') this.progress.value = params;
      if (method === 'notifications/message') this.logs.value = [...this.logs.value.slice(1 - MOST_LOGS), params];
    };
    try {
      const options = { ...this.options, signal: aborted, onNotification };
      this.#take(await mcp<Round>(this.method, { ...this.params, ...more }, options));
    } catch (error) {
      const problem = problemOf(error);
      if (aborted.aborted) this.#become('cancelled');
      else if (asked && MENDABLE.includes(problem.code)) this.#become('input_required', { asks: asked, problem });
      else this.#become('failed', { problem });
    }
  }

  #take(round: Round): void {
    if (round.resultType === 'input_required') {
      this.#requestState = round.requestState;
      this.#become('input_required', { asks: round.inputRequests });
    } else if (round.resultType === 'task') {
      // A task's details, even those of one that is already over, come with its subscription.
      this.taskId.value = round.taskId;
      tasks.value = [this, ...tasks.value];
    } else {
      this.#finish(round);
    }
  }

  #finish(result: Result): void {
    this.result.value = result;
    if (!result.isError) return this.#become('completed');
    const message = (result.content ?? []).flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
    this.#become('failed', { problem: { ...result._meta?.['placard/error'], message } });
  }

  #become(status: Status, { asks = {}, problem }: { asks?: Asks; problem?: Problem } = {}): void {
    batch(() => {
      this.status.value = status;
      this.asks.value = asks;
      this.problem.value = problem;
    });
  }
}
