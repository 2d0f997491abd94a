import { createMcpHandler, WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/server';
import type { McpServer } from '@modelcontextprotocol/server';
import { serveFetch } from './hosting.js';

/** 2025 clients get a session with JSON answers, which is much faster than the default of a server for each request. */
export function serveHttp(create: () => McpServer): Promise<void> {
  const modern = createMcpHandler(create, { legacy: 'reject' });
  const sessions = new Map<string | null, WebStandardStreamableHTTPServerTransport>();

  async function openSession(): Promise<WebStandardStreamableHTTPServerTransport> {
    const transport = new WebStandardStreamableHTTPServerTransport({
      enableJsonResponse: true,
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (id): void => void sessions.set(id, transport),
    });
    await create().connect(transport);
    return transport;
  }

  return serveFetch(async (request) => {
    const parsedBody: unknown = await request.json();
    if (request.headers.has('mcp-method')) return modern.fetch(request, { parsedBody });
    const session = sessions.get(request.headers.get('mcp-session-id')) ?? (await openSession());
    return session.handleRequest(request, { parsedBody });
  });
}
