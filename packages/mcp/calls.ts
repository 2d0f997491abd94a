import { ProtocolError, ProtocolErrorCode, type Result } from '@modelcontextprotocol/server';
import type { Handler } from '../core/catalog/handler.js';
import { digest } from '../core/digest.js';
import { cancellation, Refusal } from '../core/errors.js';
import { cannotAsk } from '../core/pipeline/asks.js';
import type { Answers, CallOptions, RunView } from '../core/run.js';
import { awaitedAnswers, earlyAnswers, inputRequestsOf } from './answers.js';
import { tasksRequired } from './errors.js';
import { paramHeaderFault } from './headers.js';
import type { McpHost } from './host.js';
import { askUntilDone } from './legacy-asks.js';
import { checked, IDEMPOTENCY_KEY_META } from './protocol.js';
import type { McpRequest, Sender } from './request.js';
import { toResult } from './results.js';
import { createdTask } from './tasks.js';

const REQUEST_STATE = /^([\w-]{16,128})\.(\d{1,9})$/;

/** Follows a run for a 2026 client, until there is something to tell it. */
async function nextRound(
  host: McpHost,
  handler: Handler,
  start: RunView,
  request: McpRequest,
  answers?: Answers,
): Promise<Result> {
  for await (const view of (await host.runs()).follow(start, request, answers)) {
    if (view.task && request.takesTasks) return createdTask(view, true);
    if (view.outcome) return toResult(handler, view.outcome, request.sender);
    if (view.status !== 'input_required') continue;
    for (const ask of Object.values(view.asks)) {
      const refusal = cannotAsk(ask.request, request.client);
      if (refusal) throw refusal;
    }
    return {
      resultType: 'input_required',
      inputRequests: inputRequestsOf(view),
      requestState: `${view.id}.${view.asked}`,
    };
  }
  throw cancellation();
}

async function resume(host: McpHost, handler: Handler, args: unknown, request: McpRequest): Promise<Result> {
  // Before the store is asked, whose answer could differ from that for a handler that does not exist.
  await host.pipeline.screen(handler, args, request);
  const { requestState, inputResponses } = request.message.params ?? {};
  const [, id, asked] = REQUEST_STATE.exec(typeof requestState === 'string' ? requestState : '') ?? [];
  const view = id === undefined ? undefined : await (await host.runs()).find(id, request);
  if (view?.handlerId === handler.id && Number(asked) <= view.asked && digest(view.origin.args) === digest(args)) {
    return nextRound(host, handler, view, request, awaitedAnswers(view, inputResponses));
  }
  const message = 'Unknown requestState. It has expired, or it belongs to another caller or call. Nothing was run.';
  throw host.pipeline.refuse(new Refusal('invalid_arguments', message), handler.name, request);
}

async function call(
  host: McpHost,
  handler: Handler,
  args: unknown,
  request: McpRequest,
  task?: CallOptions,
): Promise<Result> {
  const { modern } = request.sender;
  const { requestState, inputResponses } = request.message.params ?? {};
  if (modern && requestState !== undefined) return resume(host, handler, args, request);

  const idempotencyKey = request.meta?.[IDEMPOTENCY_KEY_META] as string | undefined;
  const hasAnswers = modern && inputResponses !== undefined;
  // Only a caller who may use the handler hears that its answers are malformed.
  if (hasAnswers) await host.pipeline.screen(handler, args, request);
  const answers = hasAnswers ? earlyAnswers(inputResponses) : undefined;
  const started = await host.pipeline.call(handler, args, request, { ...task, idempotencyKey, answers });
  if (!('status' in started)) return toResult(handler, started, request.sender);
  if (modern) return nextRound(host, handler, started, request);
  if (task) return createdTask(started, false);
  return toResult(handler, await askUntilDone(await host.runs(), started, request), request.sender);
}

function taskFault(tool: Handler, wanted: boolean, { modern, noTasks }: Sender): ProtocolError | undefined {
  if (noTasks && (wanted || tool.task === 'required')) {
    const message = `${tool.name} cannot run as a task on this server. Call it at the app's own endpoint.`;
    return new ProtocolError(ProtocolErrorCode.InvalidParams, message);
  }
  if (modern) return tool.task === 'required' && !wanted ? tasksRequired() : undefined;
  if (wanted ? tool.task : tool.task !== 'required') return undefined;
  return new ProtocolError(
    ProtocolErrorCode.MethodNotFound,
    `${tool.name} ${wanted ? 'cannot' : 'must'} be called as a task`,
  );
}

export async function callTool(host: McpHost, request: McpRequest): Promise<Result> {
  const { name, arguments: args = {}, task } = checked('CallToolRequestParams', request.message.params);
  const tool = host.catalog().tools.get(name);
  if (!tool) throw host.pipeline.missing('tool', name, request);

  const { modern, header } = request.sender;
  const wantsTask = modern ? request.takesTasks : task !== undefined;
  const fault =
    (modern && header && paramHeaderFault(tool.headerParams ?? [], args, header)) ||
    taskFault(tool, wantsTask, request.sender);
  if (fault) {
    // Only a caller who may use the tool hears anything about it.
    await host.pipeline.screen(tool, args, request);
    throw fault;
  }
  const retentionMs = !modern && task?.ttl && task.ttl > 0 ? Math.ceil(task.ttl) : undefined;
  return call(host, tool, args, request, tool.task && wantsTask ? { as: 'task', retentionMs } : undefined);
}

export function getPrompt(host: McpHost, request: McpRequest): Promise<Result> {
  const { name, arguments: args = {} } = checked('GetPromptRequestParams', request.message.params);
  const prompt = host.catalog().prompts.get(name);
  if (!prompt) throw host.pipeline.missing('prompt', name, request);
  return call(host, prompt, args, request);
}

export function resourceAt(host: McpHost, uri: string, request: McpRequest): Handler {
  const resource = host.catalog().router.route(uri);
  if (!resource) throw host.pipeline.missing('resource', uri, request);
  return resource;
}

export function readResource(host: McpHost, request: McpRequest): Promise<Result> {
  const { uri } = checked('ReadResourceRequestParams', request.message.params);
  return call(host, resourceAt(host, uri, request), uri, request);
}
