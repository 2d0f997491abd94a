import { MissingRequiredClientCapabilityError, specTypeSchemas } from '@modelcontextprotocol/client';
import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import { TASKS_EXTENSION_ID } from '@modelcontextprotocol/client/ext/tasks';
import { RemoteError } from '../errors.js';
import type { Connection } from './connection.js';
import type { CallOptions } from './options.js';
import { converse } from './request.js';
import { McpTask } from './task.js';

/** The server decides whether a call becomes a task. */
export type Started = { task: McpTask; result?: undefined } | { task?: undefined; result: CallToolResult };

export interface ToolCall {
  readonly name: string;
  readonly arguments: Record<string, unknown>;
  /** Missing if the server does not list it. */
  readonly tool: Tool | undefined;
}

export async function startCall(
  connection: Connection,
  { tool, ...call }: ToolCall,
  acceptsTask: boolean,
  options: CallOptions,
): Promise<Started> {
  const quiet = tool?.annotations?.readOnlyHint === true;
  const kind = {
    acceptsTask,
    repeatable: quiet || tool?.annotations?.idempotentHint === true,
    asker: { topic: tool ? `tool ${tool.name}` : 'unlisted tool', quiet },
  };
  let taskId: string | undefined;
  const result = await converse(connection, kind, options, async (link, extra, sdkOptions) => {
    const params = { ...call, ...extra };
    const support = tool?.execution?.taskSupport;
    if (!link.isModern && (support === 'required' || (acceptsTask && support === 'optional'))) {
      const asTask = { method: 'tools/call', params: { ...params, task: {} } };
      taskId = (await link.client.request(asTask, specTypeSchemas.CreateTaskResult, sdkOptions)).task.taskId;
      return { content: [] };
    }
    const outcome = await link.tasks.callTool(params, sdkOptions);
    if (outcome.kind === 'result') return outcome.result;
    taskId = outcome.task.taskId;
    return { content: [] };
  });
  return taskId === undefined ? { result } : { task: new McpTask(connection, taskId) };
}

/** Calls a tool to its end. It goes through a task only if the server insists, since a task reports less progress. */
export async function callTool(connection: Connection, call: ToolCall, options: CallOptions): Promise<CallToolResult> {
  const { task, result } = await startCall(connection, call, false, options).catch((error) => {
    const needsTask =
      error instanceof MissingRequiredClientCapabilityError &&
      error.requiredCapabilities.extensions?.[TASKS_EXTENSION_ID] !== undefined;
    if (!needsTask) throw error;
    return startCall(connection, call, true, options);
  });
  if (!task) return result;
  try {
    return await task.result(options);
  } catch (error) {
    // Nobody else knows of this task.
    task.cancel().catch(() => {});
    if (error instanceof RemoteError) error.mayHaveRun = true;
    throw error;
  }
}
