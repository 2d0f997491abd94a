import { apiKey, createApp } from 'placard';
import type { App } from 'placard';
import { McpToolset, mount } from 'placard/client';

export interface Settings {
  crmUrl: string;
  crmToken: string;
  handbook: { command: string; args: string[] };
  supportKey: string;
  salesKey: string;
}

/** One guarded front for a remote server and a local one. */
export async function createGateway(settings: Settings): Promise<App> {
  const crm = await McpToolset.connect({ url: settings.crmUrl, token: settings.crmToken });
  const handbook = await McpToolset.connect(settings.handbook);

  return createApp({
    name: 'gateway',
    version: '1.0.0',
    description: 'The CRM and the handbook',
    store: 'memory',
    services: [
      mount(crm, {
        prefix: 'crm_',
        scopes: ['crm:read'],
        tools: (tool) => (tool.annotations?.readOnlyHint ? true : { scopes: ['crm:write'] }),
      }),
      mount(handbook, { prefix: 'handbook_', scopes: ['handbook'], tools: ['echo'] }),
    ],
    auth: [
      apiKey({
        keys: {
          [settings.supportKey]: { id: 'support', scopes: ['crm:read', 'handbook'] },
          [settings.salesKey]: { id: 'sales', scopes: ['crm:read', 'crm:write'] },
        },
      }),
    ],
  });
}
