import { ProtocolError, ProtocolErrorCode, RELATED_TASK_META_KEY, type Result } from '@modelcontextprotocol/server';
import type { Handler } from '../core/catalog/handler.js';
import { errorOf, Refusal, type Failure } from '../core/errors.js';
import type { Runs, RunView } from '../core/run.js';
import { awaitedAnswers, inputRequestsOf } from './answers.js';
import { tasksRequired, toRpcError } from './errors.js';
import type { McpHost } from './host.js';
import { askUntilDone } from './legacy-asks.js';
import { checked } from './protocol.js';
import type { McpRequest, Sender } from './request.js';
import { isToolError, toResult } from './results.js';

const POLL_INTERVAL_MS = 1000;

export interface FoundTask {
  readonly runs: Runs;
  readonly view: RunView;
  readonly tool: Handler;
}

/** The tool gave no verdict of its own, so a 2026 task has `failed` and not `completed` with an error result. */
function isBreakdown(failure: Failure): boolean {
  return ['internal', 'timeout', 'interrupted'].includes(failure.kind) || !isToolError(failure, true);
}

function statusOf({ status, outcome }: RunView, modern: boolean): string {
  if (!modern) return outcome?.output?.raw?.isError === true ? 'failed' : status;
  return status === 'failed' && outcome?.failure && !isBreakdown(outcome.failure) ? 'completed' : status;
}

function taskOf(view: RunView, modern: boolean): Result {
  // A task is kept for its retention after its last change, so this grows while it works.
  const ttl =
    (view.outcome ? view.expiresAt : view.expiresAt - view.updatedAt + Math.max(Date.now(), view.updatedAt)) -
    view.createdAt;
  return {
    taskId: view.id,
    status: statusOf(view, modern),
    statusMessage: view.outcome ? view.outcome.failure?.message : view.progress?.message,
    createdAt: new Date(view.createdAt).toISOString(),
    lastUpdatedAt: new Date(view.updatedAt).toISOString(),
    ...(modern ? { ttlMs: ttl, pollIntervalMs: POLL_INTERVAL_MS } : { ttl, pollInterval: POLL_INTERVAL_MS }),
  };
}

export function createdTask(view: RunView, modern: boolean): Result {
  return modern ? { resultType: 'task', ...taskOf(view, true) } : { task: taskOf(view, false) };
}

/** A 2026 task with its questions, its result or its error. */
export function detailedTask(view: RunView, tool: Handler, sender: Sender): Result {
  const task = taskOf(view, true);
  const { outcome } = view;
  if (task.status === 'input_required') return { ...task, inputRequests: inputRequestsOf(view) };
  if (task.status === 'failed' && outcome?.failure) return { ...task, error: toRpcError(outcome.failure) };
  if (task.status !== 'completed' || !outcome) return task;
  return { ...task, result: { ...toResult(tool, outcome, sender), resultType: 'complete' } };
}

export async function findTask(
  host: McpHost,
  request: McpRequest,
  taskId: unknown = request.message.params?.taskId,
): Promise<FoundTask> {
  if (request.sender.modern && !request.takesTasks) throw tasksRequired();
  if (typeof taskId !== 'string') throw new Refusal('invalid_arguments', 'Invalid params.taskId: expected a string');
  const runs = /^[\w-]{16,128}$/.test(taskId) ? await host.runs() : undefined;
  const view = await runs?.find(taskId, request);
  const tool = view && host.catalog().handlers.get(view.handlerId);
  if (!runs || !view || tool?.kind !== 'tool') throw host.pipeline.missing('task', taskId, request);
  return { runs, view, tool };
}

export async function getTask(host: McpHost, request: McpRequest): Promise<Result> {
  const { view, tool } = await findTask(host, request);
  return request.sender.modern ? detailedTask(view, tool, request.sender) : taskOf(view, false);
}

export async function updateTask(host: McpHost, request: McpRequest): Promise<Result> {
  if (!request.sender.modern) throw new ProtocolError(ProtocolErrorCode.MethodNotFound, 'Method not found');
  const { runs, view } = await findTask(host, request);
  const answers = awaitedAnswers(view, request.message.params?.inputResponses);
  // An acknowledged answer is a stored one.
  const changes = runs.follow(view, request, answers);
  await changes.next();
  await changes.return();
  return {};
}

export async function cancelTask(host: McpHost, request: McpRequest): Promise<Result> {
  const { runs, view } = await findTask(host, request);
  const last = await runs.cancel(view, request);
  if (request.sender.modern) return {};
  if (view.outcome || last.status !== 'cancelled')
    throw new Refusal('invalid_arguments', `The task is already ${last.status}`);
  return taskOf(last, false);
}

export async function taskResult(host: McpHost, request: McpRequest): Promise<Result> {
  const { runs, view, tool } = await findTask(host, request);
  const outcome = await askUntilDone(runs, view, request);
  if (outcome.failure?.kind === 'cancelled') throw errorOf(outcome.failure);
  const result = toResult(tool, outcome, request.sender);
  return { ...result, _meta: { ...result._meta, [RELATED_TASK_META_KEY]: { taskId: view.id } } };
}

export async function listTasks(host: McpHost, request: McpRequest): Promise<Result> {
  const { cursor } = checked('PaginatedRequestParams', request.message.params);
  if (!request.caller.owner) return { tasks: [] };
  const { views, nextCursor } = await (await host.runs()).list(request, cursor);
  return { tasks: views.map((view) => taskOf(view, false)), nextCursor };
}
