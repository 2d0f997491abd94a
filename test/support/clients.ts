// The official MCP clients behind one face, so that a test can run on each.
import { Client as ClientV2, StreamableHTTPClientTransport as HttpV2 } from '@modelcontextprotocol/client';
import { StdioClientTransport as StdioV2 } from '@modelcontextprotocol/client/stdio';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as StdioV1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as HttpV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { onTestFinished } from 'vitest';
import { ROOT, tsxArgs } from './processes.js';

export const CLIENTS = ['v1', 'v2 in 2025', 'v2 in 2026'] as const;
export type ClientKind = (typeof CLIENTS)[number];

export type Target =
  | { url: string; headers?: Record<string, string> }
  | { script: string; args?: string[]; env?: Record<string, string> };

export interface ClientOptions {
  /** Without it the client declares no elicitation. */
  onElicit?: (params: any) => any;
  capabilities?: object;
}

/** Connects to `${url}/mcp` or to a script on stdio, until the test ends. */
export async function connect(kind: ClientKind, target: Target, { onElicit, capabilities }: ClientOptions = {}) {
  const isV1 = kind === 'v1';
  const info = { name: 'test-client', version: '1.0.0' };
  const declared = { ...(onElicit && { elicitation: { form: {}, url: {} } }), ...capabilities };
  const client: any = isV1
    ? new ClientV1(info, { capabilities: declared })
    : new ClientV2(info, {
        capabilities: declared,
        ...(kind === 'v2 in 2026' && { versionNegotiation: { mode: 'auto' } }),
      });
  if (onElicit)
    client.setRequestHandler(isV1 ? ElicitRequestSchema : 'elicitation/create', ({ params }: any) => onElicit(params));
  const notifications: { method: string; params?: any }[] = [];
  client.fallbackNotificationHandler = async (notification: any) => void notifications.push(notification);

  const transport =
    'url' in target
      ? new (isV1 ? HttpV1 : HttpV2)(new URL(`${target.url}/mcp`), { requestInit: { headers: target.headers } })
      : new (isV1 ? StdioV1 : StdioV2)({
          command: process.execPath,
          args: [...tsxArgs(target.script), ...(target.args ?? [])],
          cwd: ROOT,
          env: { ...(process.env as Record<string, string>), ...target.env },
          stderr: 'ignore',
        });
  await client.connect(transport);
  onTestFinished(() => client.close());
  if (kind === 'v2 in 2026' && client.getNegotiatedProtocolVersion() !== '2026-07-28')
    throw new Error('The client fell back to 2025');

  return {
    client: client as ClientV2,
    notifications,
    call: (name: string, args?: object, options?: Record<string, any>): Promise<any> => {
      const params = { name, arguments: args, _meta: options?._meta };
      return isV1 ? client.callTool(params, undefined, options) : client.callTool(params, options);
    },
    /** Asks for the updates of these resources and for every list change, as the client's era does it. */
    subscribe: async (...uris: string[]): Promise<void> => {
      if (kind !== 'v2 in 2026') for (const uri of uris) await client.subscribeResource({ uri });
      else
        await client.listen({
          resourceSubscriptions: uris,
          toolsListChanged: true,
          promptsListChanged: true,
          resourcesListChanged: true,
        });
    },
  };
}

export const YES = { action: 'accept', content: { confirm: true } };
