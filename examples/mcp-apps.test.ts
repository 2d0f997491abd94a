import { App as View, McpUiResourceMetaSchema, McpUiToolMetaSchema } from '@modelcontextprotocol/ext-apps';
import { AppBridge, getToolUiResourceUri, isToolVisibilityAppOnly } from '@modelcontextprotocol/ext-apps/app-bridge';
import { EXTENSION_ID, getUiCapability, registerAppTool } from '@modelcontextprotocol/ext-apps/server';
import { RESOURCE_MIME_TYPE, RESOURCE_URI_META_KEY } from '@modelcontextprotocol/ext-apps/server';
import { configure, Resource, text, Tool } from 'placard';
import { McpToolset, mount } from 'placard/client';
import { createMcpHandler, InMemoryTransport, McpServer, Server } from 'placard/sdk';
import { describe, expect, onTestFinished, test } from 'vitest';
import { serve, testApp } from '../test/support/apps.js';
import { CLIENTS, connect } from '../test/support/clients.js';
import { fetchServer } from '../test/support/fetch-server.js';
import { Accounts, accountsApp } from './mcp-apps.js';

const PAGE = '<!DOCTYPE html><title>Balance</title>';
const URI = 'ui://accounts/balance.html';
const UI = { csp: { resourceDomains: ['https://cdn.example.com'] }, prefersBorder: true };
const SHOWS_VIEWS = { capabilities: { extensions: { [EXTENSION_ID]: { mimeTypes: [RESOURCE_MIME_TYPE] } } } };

async function example() {
  const app = accountsApp(PAGE);
  onTestFinished(() => app.close());
  return app.listen({ port: 0 });
}

const clientOf = async (...services: object[]) => (await connect('v2 in 2026', await serve({ services }))).client;

describe.each(CLIENTS)('%s', (kind) => {
  test('finds the view from the tool, with its sandbox rules in the list and in the contents', async () => {
    const { client } = await connect(kind, await example(), SHOWS_VIEWS);
    expect(client.getServerCapabilities()?.extensions).toHaveProperty([EXTENSION_ID]);
    const { tools } = await client.listTools();
    expect(tools.map((tool) => [getToolUiResourceUri(tool), isToolVisibilityAppOnly(tool)])).toEqual([
      [URI, false],
      [undefined, true],
    ]);
    for (const { _meta } of tools) expect(McpUiToolMetaSchema.parse(_meta?.ui)).toEqual(_meta?.ui);

    const view = { uri: URI, mimeType: RESOURCE_MIME_TYPE, _meta: { ui: McpUiResourceMetaSchema.parse(UI) } };
    expect((await client.listResources()).resources).toEqual([{ ...view, name: 'balance_view' }]);
    expect((await client.readResource({ uri: URI })).contents).toEqual([{ ...view, text: PAGE }]);
  });

  test('tells a hook whether the client shows views', async () => {
    class Panel {
      @Tool({ visible: (_principal, { ctx }) => getUiCapability(ctx.client.capabilities) !== undefined }) poll() {}
    }
    const target = await serve({ services: [new Panel()] });
    expect((await (await connect(kind, target, SHOWS_VIEWS)).client.listTools()).tools).toHaveLength(1);
    expect((await (await connect(kind, target)).client.listTools()).tools).toHaveLength(0);
  });
});

test("a view calls a tool through a host's bridge", async () => {
  const { client } = await connect('v2 in 2025', await example(), SHOWS_VIEWS);
  const [hostEnd, viewEnd] = InMemoryTransport.createLinkedPair();
  await new AppBridge(client, { name: 'host', version: '1.0.0' }, { serverTools: {} }).connect(hostEnd);
  const view = new View({ name: 'balance', version: '1.0.0' }, {}, { autoResize: false });
  await view.connect(viewEnd);
  onTestFinished(() => view.close());
  expect((await view.callServerTool({ name: 'history' })).structuredContent).toEqual({ months: [80, 95, 120] });
});

test("a tool's `_meta` is what `registerAppTool` writes, however the view is named", async () => {
  class Spellings {
    @Tool({ view: URI }) option() {}
    @Tool({ _meta: { ui: { resourceUri: URI } } }) nested() {}
    @Tool({ _meta: { [RESOURCE_URI_META_KEY]: URI } }) flat() {}
    @Resource(URI) page() {}
  }
  const server = new McpServer({ name: 'reference', version: '1.0.0' });
  const metaFor = (resourceUri: string) =>
    registerAppTool(server, resourceUri.slice(5, 8), { _meta: { ui: { resourceUri } } }, () => ({ content: [] }))._meta;
  const [plain, prefixed] = [metaFor(URI), metaFor('ui://eu_accounts/balance.html')];
  const client = await clientOf(new Spellings(), configure(new Spellings(), { prefix: 'eu_' }));
  const { tools } = await client.listTools();
  expect(tools.map(({ _meta }) => _meta)).toEqual([plain, plain, plain, prefixed, prefixed, prefixed]);
});

test('a template can serve the view, and a read can set its own rules', async () => {
  class Charts {
    @Tool({ view: 'ui://charts/pie' }) pie() {}
    @Resource('ui://charts/{kind}', { _meta: { ui: UI } })
    chart({ kind }: { kind: string }) {
      return text(PAGE, { _meta: { ui: { csp: { connectDomains: [`https://${kind}.example.com`] } } } });
    }
  }
  const { contents } = await (await clientOf(new Charts())).readResource({ uri: 'ui://charts/pie' });
  const ui = { csp: { connectDomains: ['https://pie.example.com'] }, prefersBorder: true };
  expect(contents).toEqual([{ uri: 'ui://charts/pie', mimeType: RESOURCE_MIME_TYPE, text: PAGE, _meta: { ui } }]);
});

test('start-up reports what a host would ignore or refuse', () => {
  class Slips {
    @Tool({ _meta: { ui: { visibility: 'app' } } }) open() {}
    @Tool({ _meta: { ui: { csp: UI.csp } } }) misplaced() {}
    @Tool({ view: 'https://example.com/page' }) web() {}
    @Tool({ view: 'ui://plain' }) typed() {}
    @Resource('https://example.com/page') page() {}
    @Resource('ui://plain', { mimeType: 'text/html' }) plain() {}
  }
  expect(() => testApp({ services: [new Slips()] })).toThrow(
    /4 mistakes.*Slips.open: `_meta.ui.visibility`.*Slips.misplaced: Hosts ignore.*Slips.web: No ui.*Slips.typed: The view/s,
  );
});

describe('a gateway', () => {
  async function throughGateway(url: string) {
    const client = await clientOf(mount(await McpToolset.connect({ url: `${url}/mcp` }), { prefix: 'a_' }));
    const [tool] = (await client.listTools()).tools;
    expect(tool?._meta).toMatchObject({ [RESOURCE_URI_META_KEY]: 'ui://a_accounts/balance.html' });
    return (await client.readResource({ uri: getToolUiResourceUri(tool!)! })).contents;
  }

  test('passes on a view under its prefix', async () => {
    const { url } = await serve({ services: [new Accounts(PAGE)] });
    expect(await throughGateway(url)).toMatchObject([{ text: PAGE, _meta: { ui: UI } }]);
  });

  test('also one that its server does not list, and names only by the old key', async () => {
    const handler = createMcpHandler(() => {
      const server = new Server({ name: 'old', version: '1.0.0' }, { capabilities: { tools: {}, resources: {} } });
      server.setRequestHandler('tools/list', () => ({
        tools: [{ name: 'show', inputSchema: { type: 'object' }, _meta: { [RESOURCE_URI_META_KEY]: URI } }],
      }));
      server.setRequestHandler('resources/list', () => ({ resources: [] }));
      server.setRequestHandler('resources/templates/list', () => ({ resourceTemplates: [] }));
      server.setRequestHandler('resources/read', ({ params }) => ({ contents: [{ uri: params.uri, text: PAGE }] }));
      return server;
    });
    expect(await throughGateway((await fetchServer(handler.fetch)).url)).toMatchObject([{ text: PAGE }]);
  });
});
