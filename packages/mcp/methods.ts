import type { Result } from '@modelcontextprotocol/server';
import { Refusal } from '../core/errors.js';
import { callTool, getPrompt, readResource, resourceAt } from './calls.js';
import type { McpHost } from './host.js';
import { listen } from './listen.js';
import { complete, listOf, listResources } from './lists.js';
import { CAPABILITIES, checked, LEGACY_VERSIONS } from './protocol.js';
import { clientInfo, type McpRequest, type Session } from './request.js';
import type { Subscriptions } from './subscriptions.js';
import { cancelTask, getTask, listTasks, taskResult, updateTask } from './tasks.js';

export type Method = (host: McpHost, request: McpRequest, subscriptions: Subscriptions) => Promise<Result> | Result;

function sessionOf({ sender }: McpRequest): Session {
  if (sender.session) return sender.session;
  throw new Refusal(
    'invalid_arguments',
    'This needs a session. Send `initialize` first, and over HTTP its Mcp-Session-Id.',
  );
}

const initialize: Method = ({ info, instructions }, request) => {
  const params = checked('InitializeRequestParams', request.message.params);
  const protocolVersion = LEGACY_VERSIONS.includes(params.protocolVersion)
    ? params.protocolVersion
    : LEGACY_VERSIONS[0]!;
  request.initialized = clientInfo(protocolVersion, params.capabilities, params.clientInfo);
  const tasks = { ...(request.caller.owner && { list: {} }), cancel: {}, requests: { tools: { call: {} } } };
  return { protocolVersion, capabilities: { ...CAPABILITIES, tasks }, serverInfo: info, instructions };
};

/** What the shared SDK servers must not see, because it belongs to one client. By era. */
export const OWN_METHODS: Readonly<Record<'legacy' | 'modern', ReadonlyMap<string, Method>>> = {
  legacy: new Map([['initialize', initialize]]),
  modern: new Map([['subscriptions/listen', (host, request, subscriptions) => listen(host, subscriptions, request)]]),
};

/** What the SDK servers pass on, in the eras that have it. They answer `ping` and `server/discover` themselves. */
export const METHODS: ReadonlyMap<string, Method> = new Map<string, Method>([
  ['tools/list', listOf('tools', 'tools')],
  ['tools/call', callTool],
  ['prompts/list', listOf('prompts', 'prompts')],
  ['prompts/get', getPrompt],
  ['resources/list', listResources],
  ['resources/templates/list', listOf('resourceTemplates', 'templates')],
  ['resources/read', readResource],
  ['completion/complete', complete],
  ['tasks/get', getTask],
  ['tasks/update', updateTask],
  ['tasks/cancel', cancelTask],
  ['tasks/result', taskResult],
  ['tasks/list', listTasks],
  [
    'resources/subscribe',
    async (host, request) => {
      const { uri } = checked('SubscribeRequestParams', request.message.params);
      await host.pipeline.permit(resourceAt(host, uri, request), uri, request);
      await sessionOf(request).subscribe(uri);
      return {};
    },
  ],
  [
    'resources/unsubscribe',
    async (_host, request) => {
      const { uri } = checked('UnsubscribeRequestParams', request.message.params);
      await sessionOf(request).unsubscribe(uri);
      return {};
    },
  ],
  [
    'logging/setLevel',
    async (_host, request) => {
      const { level } = checked('SetLevelRequestParams', request.message.params);
      await sessionOf(request).setLogLevel(level);
      return {};
    },
  ],
]);
