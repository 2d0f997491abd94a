import { FastMCP } from 'fastmcp';
import { customersLike, INFO, invoiceText, jobs, PROMPT, reminder, TEMPLATE, toolResult } from '../work.js';
import { LOOPBACK, setup } from './hosting.js';

const quiet = (): void => {};
const logger = { debug: quiet, info: quiet, log: quiet, warn: quiet, error: quiet };
const server = new FastMCP({ name: INFO.name, version: '1.0.0', logger, ping: { enabled: false } });

for (const job of jobs(setup.tools)) {
  const { name, description, input: parameters, output: outputSchema } = job;
  server.addTool({ name, description, parameters, outputSchema, execute: async (args) => toolResult(job, args) });
}
server.addResourceTemplate({
  name: 'invoice',
  uriTemplate: TEMPLATE,
  mimeType: 'text/plain',
  arguments: [{ name: 'id', required: true }],
  load: async ({ id }) => ({ text: invoiceText(id) }),
});
server.addPrompt({
  ...PROMPT,
  arguments: [{ name: 'customerId', required: true, complete: async (start) => ({ values: customersLike(start) }) }],
  load: async ({ customerId }) => reminder(customerId!),
});

await server.start(
  setup.host === 'stdio'
    ? { transportType: 'stdio' }
    : { transportType: 'httpStream', httpStream: { host: LOOPBACK, port: setup.port, enableJsonResponse: true } },
);
