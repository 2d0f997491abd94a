import { ZodJsonSchemaAdapter } from '@tmcp/adapter-zod';
import { McpServer } from 'tmcp';
import { complete } from 'tmcp/utils';
import { customersLike, INFO, jobs, PROMPT, PromptInput, promptResult } from '../work.js';
import { resourceResult, TEMPLATE, toolResult } from '../work.js';
import { serveFetch, setup } from './hosting.js';

const server = new McpServer(INFO, {
  adapter: new ZodJsonSchemaAdapter(),
  capabilities: { tools: {}, prompts: {}, resources: {}, completions: {} },
});

for (const job of jobs(setup.tools)) {
  const { name, description, input: schema, output: outputSchema } = job;
  server.tool({ name, description, schema, outputSchema }, (args) => toolResult(job, args) as never);
}
server.template({ name: 'invoice', description: 'An invoice', uri: TEMPLATE }, (_uri, { id }) =>
  resourceResult(id as string),
);
server.prompt(
  { ...PROMPT, schema: PromptInput, complete: { customerId: (start) => complete.values(customersLike(start)) } },
  ({ customerId }) => promptResult(customerId),
);

if (setup.host === 'stdio') {
  const { StdioTransport } = await import('@tmcp/transport-stdio');
  new StdioTransport(server).listen();
} else {
  const { HttpTransport } = await import('@tmcp/transport-http');
  const transport = new HttpTransport(server, { path: '/mcp' });
  await serveFetch(async (request) => (await transport.respond(request)) ?? new Response(null, { status: 404 }));
}
