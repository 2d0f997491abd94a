import { A2aClient, McpServerManager, McpToolset, RemoteError } from 'placard/client';
import type { ElicitHandler } from 'placard/client';

/** Calls a tool of a server that runs as a child process. */
export async function addUp(command: string, args: string[]): Promise<unknown> {
  const server = await McpToolset.connect({ command, args, tools: ['get-sum'] });
  try {
    const result = await server.callTool('get-sum', { a: 2, b: 3 });
    return result.content;
  } finally {
    await server.close();
  }
}

/** Pays once, and says whether it is safe to try again. */
export async function pay(billing: McpToolset, onElicit: ElicitHandler): Promise<string> {
  try {
    const result = await billing.callTool('pay', { invoiceId: 'INV-1' }, { onElicit, timeoutMs: 10_000 });
    return result.isError ? 'refused' : 'paid';
  } catch (error) {
    if (!(error instanceof RemoteError)) throw error;
    return error.mayHaveRun ? 'check the ledger' : 'try again later';
  }
}

/** Lists the tools of every server in a file, and switches off the servers that cannot be started. */
export async function tidy(file: string): Promise<string[]> {
  const servers = await McpServerManager.open({ file });
  for (const { name, state } of await servers.settled()) {
    if (state === 'down') servers.disable(name);
  }
  await servers.save();
  const names = servers.tools.map((tool) => tool.name);
  await servers.close();
  return names;
}

/** Gives an agent a task, and answers its question. */
export async function refund(url: string, token: string): Promise<string> {
  const agent = await A2aClient.connect({ url, token });
  let task = await agent.wait(await agent.send('refund'));
  if (task.state === 'input-required') task = await agent.wait(await agent.answer(task, 'yes'));
  return task.text;
}
