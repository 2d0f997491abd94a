import { SERVER_INFO_META_KEY, SUBSCRIPTION_ID_META_KEY, type Result } from '@modelcontextprotocol/server';
import { Refusal } from '../core/errors.js';
import { absentExchange, saveExchange } from '../core/exchange.js';
import { resourceAt } from './calls.js';
import type { McpHost } from './host.js';
import { checked } from './protocol.js';
import type { McpRequest } from './request.js';
import { MOST_URIS, type Subscriber, type Subscriptions } from './subscriptions.js';
import { detailedTask, findTask, type FoundTask } from './tasks.js';

const LISTS = ['tools', 'prompts', 'resources'] as const;

async function followTask(
  host: McpHost,
  subscriptions: Subscriptions,
  subscriber: Subscriber,
  request: McpRequest,
  task: FoundTask,
): Promise<void> {
  const { runs, tool } = task;
  try {
    for await (const view of runs.follow(task.view, subscriber.exchange)) {
      if (!(await host.pipeline.allows(tool, view.origin.args, request))) return;
      subscriptions.tell(subscriber, 'notifications/tasks', detailedTask(view, tool, request.sender));
    }
  } catch {
    // The client listens again, and is then told what is wrong.
    subscriptions.end(subscriber);
  }
}

/** `subscriptions/listen`. It resolves when the stream ends. */
export async function listen(host: McpHost, subscriptions: Subscriptions, request: McpRequest): Promise<Result> {
  const { notifications: wanted } = checked('SubscriptionsListenRequestParams', request.message.params);
  const uris = [...new Set(wanted.resourceSubscriptions)];
  const { taskIds = [] } = wanted as { taskIds?: unknown };
  if (!Array.isArray(taskIds) || uris.length + taskIds.length > MOST_URIS) {
    throw new Refusal(
      'invalid_arguments',
      `A subscription takes lists of at most ${MOST_URIS} resources and tasks in all`,
    );
  }
  for (const uri of uris) await host.pipeline.permit(resourceAt(host, uri, request), uri, request);
  const tasks: FoundTask[] = [];
  for (const taskId of new Set(taskIds)) tasks.push(await findTask(host, request, taskId ?? null));

  const _meta = { [SUBSCRIPTION_ID_META_KEY]: request.message.id };
  // Not the request itself, or a task's progress and logs would come down this stream.
  const exchange = absentExchange(saveExchange(request));
  const subscriber: Subscriber = {
    exchange,
    channel: request.channel,
    lists: LISTS.filter((list) => wanted[`${list}ListChanged`]),
    tell: (method, params) => request.send({ jsonrpc: '2.0', method, params: { ...params, _meta } }),
    close: () => exchange.hangup.fire('gone'),
  };
  subscriptions.add(subscriber);
  request.hangup.listen(() => exchange.hangup.fire('gone'));
  for (const uri of uris) subscriptions.watch(subscriber, uri);
  subscriber.tell('notifications/subscriptions/acknowledged', {
    notifications: {
      ...Object.fromEntries(subscriber.lists.map((list) => [`${list}ListChanged`, true])),
      ...(uris.length > 0 && { resourceSubscriptions: uris }),
      ...(tasks.length > 0 && { taskIds: tasks.map(({ view }) => view.id) }),
    },
  });
  for (const task of tasks) void followTask(host, subscriptions, subscriber, request, task);

  await new Promise((resolve) => exchange.hangup.listen(resolve));
  const { name, version } = host.info;
  return { resultType: 'complete', _meta: { ..._meta, [SERVER_INFO_META_KEY]: { name, version } } };
}
