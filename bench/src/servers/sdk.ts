import { completable, McpServer, ResourceTemplate } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { customersLike, INFO, jobs, PROMPT, promptResult, resourceResult, TEMPLATE, toolResult } from '../work.js';
import { setup } from './hosting.js';

// Made once, since the SDK builds a server for each 2026 request.
const tools = jobs(setup.tools);
const template = new ResourceTemplate(TEMPLATE, { list: undefined });
const argsSchema = z.object({ customerId: completable(z.string(), customersLike) });

function create(): McpServer {
  const server = new McpServer(INFO);
  for (const job of tools) {
    const { name, description, input: inputSchema, output: outputSchema } = job;
    server.registerTool(name, { description, inputSchema, outputSchema }, (args) => toolResult(job, args));
  }
  server.registerResource('invoice', template, {}, (_uri, { id }) => resourceResult(id as string));
  server.registerPrompt(PROMPT.name, { ...PROMPT, argsSchema }, ({ customerId }) => promptResult(customerId));
  return server;
}

if (setup.host === 'stdio') (await import('@modelcontextprotocol/server/stdio')).serveStdio(create);
else await (await import('./sdk-http.js')).serveHttp(create);
