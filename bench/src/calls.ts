// The requests of the benchmark, each with the check of its answer.
import assert from 'node:assert/strict';
import { NUMBER, type Answer, type Exchange } from './exchange.js';
import { JSON_HEADERS, rpc, type Call } from './mcp.js';
import { customersLike, INFO, invoice, invoiceText, jobs, lines, PROMPT, reminder, report } from './work.js';

const customerId = `C-${NUMBER}`;
export const QUERY = { customerId, amount: 120.5, currency: 'EUR' };

export function toolCall(name: string, args: object, expected: object | string): Call {
  return {
    method: 'tools/call',
    params: { name, arguments: args },
    verify({ result }) {
      const [{ text }] = result.content;
      assert.ok(!result.isError);
      if (typeof expected === 'string') assert.equal(text, expected);
      else assert.deepEqual([result.structuredContent, JSON.parse(text)], [expected, expected]);
    },
  };
}

export const findInvoice = (book: number): Call => toolCall(`find_invoice_${book}`, QUERY, invoice(QUERY, book));
export const writeReport = (bytes: number): Call =>
  toolCall('report', { customerId, bytes }, report(customerId, bytes));
export const listLines = toolCall('list_lines', { count: 1000 }, { lines: lines(1000) });
export const addLines = toolCall('add_lines', { lines: lines(1000) }, { items: 3000 });
export const bookInvoice = toolCall('book', QUERY, invoice(QUERY, 0));

export const badArguments: Call = {
  method: 'tools/call',
  params: { name: 'find_invoice_0', arguments: { ...QUERY, amount: 'plenty' } },
  verify: ({ result, error }) => assert.match(JSON.stringify(result?.isError ? result : error), /number/),
};

export const listTools: Call = {
  method: 'tools/list',
  params: {},
  verify: ({ result }) =>
    assert.deepEqual(
      result.tools.map((tool: Answer) => [tool.name, Object.keys(tool.inputSchema.properties), !tool.outputSchema]),
      jobs().map(({ name, input, output }) => [name, Object.keys(input.shape), !output]),
    ),
};

export function readInvoice(folder = 'invoices'): Call {
  const uri = `bench://${folder}/${NUMBER}`;
  return {
    method: 'resources/read',
    params: { uri },
    verify: ({ result: { contents } }) =>
      assert.deepEqual([contents[0].uri, contents[0].text], [uri, invoiceText(String(NUMBER))]),
  };
}

export const getPrompt: Call = {
  method: 'prompts/get',
  params: { name: PROMPT.name, arguments: { customerId } },
  verify: ({ result }) =>
    assert.deepEqual(result.messages, [{ role: 'user', content: { type: 'text', text: reminder(customerId) } }]),
};

export const completeCustomer: Call = {
  method: 'completion/complete',
  params: { ref: { type: 'ref/prompt', name: PROMPT.name }, argument: { name: 'customerId', value: customerId } },
  verify: ({ result }) => assert.deepEqual(result.completion.values, customersLike(customerId)),
};

export const getCard = (path: string): Exchange => ({
  path,
  headers: { 'a2a-version': '1.0' },
  verify: (card) => assert.equal(card.description ?? card.server.description, INFO.description),
});

export const sendMessage: Exchange = {
  path: '/a2a',
  headers: { ...JSON_HEADERS, 'a2a-version': '1.0' },
  body: rpc('SendMessage', { message: { messageId: `M-${NUMBER}`, role: 'ROLE_USER', parts: [{ text: customerId }] } }),
  verify: ({ result: { task } }) =>
    assert.deepEqual(
      [task.status.state, task.artifacts[0].parts[0].text],
      ['TASK_STATE_COMPLETED', reminder(customerId)],
    ),
};
