import { parseSseStream } from '@a2a-js/sdk';
import { z } from 'zod';
import { isRecord } from '../../core/json.js';
import { agentError } from './errors.js';
import { withText } from './types.js';
import type { A2aArtifact, A2aEvent, A2aPart, A2aStatus, A2aTask, Dialect, Outgoing } from './types.js';

// Agents of that time, written in Python, send null for what is absent.
const optional = <T extends z.ZodType>(schema: T): z.ZodType<z.output<T> | undefined> =>
  schema.nullish().transform((value) => value ?? undefined);
const Text = optional(z.string());

const Part = z
  .object({
    text: Text,
    data: optional(z.unknown()),
    file: optional(z.object({ name: Text, mimeType: Text, bytes: Text, uri: Text })),
    metadata: optional(z.record(z.string(), z.unknown())),
  })
  .transform(({ file, ...rest }): A2aPart => {
    const part = { ...rest, raw: file?.bytes, url: file?.uri, filename: file?.name, mediaType: file?.mimeType };
    return Object.fromEntries(Object.entries(part).filter(([, value]) => value !== undefined));
  });
const Status: z.ZodType<A2aStatus> = z.object({
  state: z
    .enum([
      'submitted',
      'working',
      'input-required',
      'auth-required',
      'completed',
      'canceled',
      'failed',
      'rejected',
      'unknown',
    ])
    .catch('unknown'),
  message: optional(z.object({ parts: z.array(Part) })),
  timestamp: Text,
});
const Artifact = z.object({
  name: Text,
  parts: z.array(Part),
  index: optional(z.number()),
  append: optional(z.boolean()),
});
const Task = z.object({ id: z.string(), sessionId: Text, status: Status, artifacts: optional(z.array(Artifact)) });
const Event = z.union([z.object({ id: z.string(), artifact: Artifact }), z.object({ id: z.string(), status: Status })]);
const Reply = z.object({
  result: z.unknown().optional(),
  error: optional(z.object({ code: z.number(), message: z.string() })),
});

/** A2A 0.1, which the SDK does not speak. */
export function v01Dialect(url: string, send: typeof fetch): Dialect {
  let requests = 0;
  const post = (method: string, params: object, signal?: AbortSignal, accept = 'application/json'): Promise<Response> =>
    send(url, {
      method: 'POST',
      headers: { 'Content-Type': 'application/json', Accept: accept },
      body: JSON.stringify({ jsonrpc: '2.0', id: ++requests, method, params }),
      signal,
    });
  const call = async (method: string, params: object, signal?: AbortSignal): Promise<A2aTask> =>
    taskOf(resultOf(await (await post(method, params, signal)).json()));
  return {
    version: '0.1',
    send: (message, signal) => call('tasks/send', paramsOf(message), signal),
    get: (id, signal) => call('tasks/get', { id }, signal),
    cancel: (id, signal) => call('tasks/cancel', { id }, signal),
    async *stream(message, signal) {
      const response = await post('tasks/sendSubscribe', paramsOf(message), signal, 'text/event-stream');
      if (!response.headers.get('content-type')?.startsWith('text/event-stream')) {
        yield { type: 'task', task: taskOf(resultOf(await response.json())) };
        return;
      }
      for await (const { data } of parseSseStream(response)) yield eventOf(resultOf(JSON.parse(data)));
    },
  };
}

/** The client names the task, and there are no message ids: ours names a new task. */
function paramsOf({ messageId, taskId = messageId, contextId, parts, metadata }: Outgoing): object {
  return { id: taskId, sessionId: contextId, message: { role: 'user', parts: parts.map(wirePart), metadata } };
}

function wirePart({ text, data, raw, url, filename, mediaType, metadata }: A2aPart): object {
  if (text !== undefined) return { type: 'text', text, metadata };
  if (data !== undefined) return { type: 'data', data: isRecord(data) ? data : { value: data }, metadata };
  return { type: 'file', file: { name: filename, mimeType: mediaType, bytes: raw, uri: url }, metadata };
}

function resultOf(json: unknown): unknown {
  const { result, error } = Reply.parse(json);
  if (error) throw agentError(error.code, error.message);
  return result;
}

function taskOf(result: unknown): A2aTask {
  const { id, sessionId, status, artifacts = [] } = Task.parse(result);
  // Agents store the chunks of a streamed artifact as they came.
  const whole: { id: string; name?: string; parts: A2aPart[] }[] = [];
  for (const [position, chunk] of artifacts.entries()) {
    const { id: artifactId, name, parts } = artifactOf(chunk, position);
    const start = chunk.append ? whole.findLast((artifact) => artifact.id === artifactId) : undefined;
    if (start) start.parts.push(...parts);
    else whole.push({ id: artifactId, name, parts: [...parts] });
  }
  return withText({ id, contextId: sessionId, ...status, artifacts: whole });
}

function eventOf(result: unknown): A2aEvent {
  const event = Event.parse(result);
  if ('status' in event) return { type: 'status', taskId: event.id, status: event.status };
  return {
    type: 'artifact',
    taskId: event.id,
    artifact: artifactOf(event.artifact, 0),
    append: !!event.artifact.append,
  };
}

function artifactOf({ index, name, parts }: z.infer<typeof Artifact>, position: number): A2aArtifact {
  return { id: String(index ?? position), name, parts };
}
