import { Part, SendMessageRequest, TaskState } from '@a2a-js/sdk';
import type { Artifact, Message, StreamResponse, Task, TaskStatus } from '@a2a-js/sdk';
import type { RequestOptions, Transport } from '@a2a-js/sdk/client';
import { withText } from './types.js';
import type {
  A2aArtifact,
  A2aEvent,
  A2aMessage,
  A2aPart,
  A2aState,
  A2aStatus,
  A2aTask,
  Dialect,
  Outgoing,
} from './types.js';

const STATES = new Map<TaskState | undefined, A2aState>([
  [TaskState.TASK_STATE_SUBMITTED, 'submitted'],
  [TaskState.TASK_STATE_WORKING, 'working'],
  [TaskState.TASK_STATE_INPUT_REQUIRED, 'input-required'],
  [TaskState.TASK_STATE_AUTH_REQUIRED, 'auth-required'],
  [TaskState.TASK_STATE_COMPLETED, 'completed'],
  [TaskState.TASK_STATE_CANCELED, 'canceled'],
  [TaskState.TASK_STATE_FAILED, 'failed'],
  [TaskState.TASK_STATE_REJECTED, 'rejected'],
]);

/** A2A 1.0 or 0.3, on one of the SDK's transports. */
export function sdkDialect(version: '1.0' | '0.3', transport: Transport, tenant: string): Dialect {
  const options = (signal?: AbortSignal): RequestOptions => ({ signal, serviceParameters: { 'A2A-Version': version } });
  const request = ({ metadata, ...message }: Outgoing): SendMessageRequest =>
    SendMessageRequest.fromJSON({
      tenant,
      message: { ...message, metadata, role: 'ROLE_USER' },
      // The sooner we know the task's id, the less a lost connection can cost.
      configuration: { returnImmediately: true },
    });
  return {
    version,
    async send(message, signal) {
      const reply = await transport.sendMessage(request(message), options(signal));
      return 'messageId' in reply ? replyOf(reply) : taskOf(reply);
    },
    async *stream(message, signal) {
      const streamed = { ...request(message), configuration: undefined };
      for await (const { payload } of transport.sendMessageStream(streamed, options(signal))) {
        if (payload) yield eventOf(payload);
      }
    },
    get: async (id, signal) => taskOf(await transport.getTask({ id, tenant }, options(signal))),
    cancel: async (id, signal) =>
      taskOf(await transport.cancelTask({ id, tenant, metadata: undefined }, options(signal))),
  };
}

function eventOf({ $case, value }: NonNullable<StreamResponse['payload']>): A2aEvent {
  if ($case === 'task') return { type: 'task', task: taskOf(value) };
  if ($case === 'message') return { type: 'task', task: replyOf(value) };
  if ($case === 'statusUpdate') return { type: 'status', taskId: value.taskId, status: statusOf(value.status) };
  return { type: 'artifact', taskId: value.taskId, artifact: artifactOf(value.artifact), append: value.append };
}

function taskOf({ id, contextId, status, artifacts }: Task): A2aTask {
  return withText({ id, contextId: contextId || undefined, ...statusOf(status), artifacts: artifacts.map(artifactOf) });
}

function replyOf(reply: Message): A2aTask {
  return withText({
    contextId: reply.contextId || undefined,
    state: 'completed',
    message: messageOf(reply),
    artifacts: [],
  });
}

function statusOf(status: TaskStatus | undefined): A2aStatus {
  const message = status?.message && messageOf(status.message);
  return { state: STATES.get(status?.state) ?? 'unknown', message, timestamp: status?.timestamp };
}

function messageOf({ messageId, parts }: Message): A2aMessage {
  return { id: messageId, parts: parts.map(partOf) };
}

function artifactOf(artifact: Artifact | undefined): A2aArtifact {
  return {
    id: artifact?.artifactId ?? '',
    name: artifact?.name || undefined,
    parts: artifact?.parts.map(partOf) ?? [],
  };
}

function partOf(part: Part): A2aPart {
  return Part.toJSON(part) as A2aPart;
}
