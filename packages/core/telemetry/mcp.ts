import type { Fault, Operation } from './otel.js';

/** What the semantic conventions for MCP call a request. `target` is the name of its tool or prompt. */
export function mcpOperation(method: string, target?: string): Pick<Operation<never>, 'name' | 'attributes'> {
  return {
    name: target === undefined ? method : `${method} ${target}`,
    attributes: {
      'mcp.method.name': method,
      ...(method === 'tools/call' && { 'gen_ai.operation.name': 'execute_tool' }),
      ...(target !== undefined && { [method === 'tools/call' ? 'gen_ai.tool.name' : 'gen_ai.prompt.name']: target }),
    },
  };
}

export function rpcFault({ code, message }: { code: number; message: string }): Fault {
  return { type: String(code), code, message };
}

export function toolFault(result: unknown): Fault | undefined {
  return (result as { isError?: unknown } | undefined)?.isError === true ? { type: 'tool_error' } : undefined;
}
