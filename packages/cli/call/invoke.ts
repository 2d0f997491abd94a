import { ProtocolError, type ContentBlock, type ReadResourceResult } from '@modelcontextprotocol/client';
import { RemoteError, type CallOptions, type McpToolset } from '../../client/index.js';
import { EXIT, Failure, usageError } from '../failure.js';
import { say, type Report } from '../report.js';
import { promptArguments, toolArguments, type Arguments } from './arguments.js';

export interface Request {
  readonly name: string;
  /** Says which is meant where a tool and a prompt share the name. */
  readonly isPrompt: boolean;
  readonly args: Arguments;
  readonly options: CallOptions;
}

const LOST = ['unreachable', 'interrupted', 'timeout', 'closed', 'refused', 'invalid_response'];

const binary = (what: string): string => `[${what}; --json gives its bytes]`;

function textOfResource(resource: ReadResourceResult['contents'][number]): string {
  return 'text' in resource ? resource.text : binary(`${resource.uri}, ${resource.mimeType ?? 'binary'}`);
}

function textOf(block: ContentBlock): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'resource') return textOfResource(block.resource);
  return block.type === 'resource_link' ? `${block.name}: ${block.uri}` : binary(block.mimeType);
}

export function kindOf({ offer }: McpToolset, { name, isPrompt }: Request): 'tool' | 'prompt' | 'resource' | undefined {
  if (!isPrompt && offer.tools.some((tool) => tool.name === name)) return 'tool';
  if (offer.prompts.some((prompt) => prompt.name === name)) return 'prompt';
  return /^[a-z][a-z\d+.-]*:/i.test(name) ? 'resource' : undefined;
}

async function send(toolset: McpToolset, request: Request): Promise<Report> {
  const { name, isPrompt, args, options } = request;
  // A name that is not listed is still sent: the server may say which scope it needs.
  const kind = kindOf(toolset, request) ?? (isPrompt ? 'prompt' : 'tool');
  if (kind === 'prompt') {
    const json = await toolset.getPrompt(name, promptArguments(args), options);
    return { json, lines: json.messages.map(({ role, content }) => `${role}: ${textOf(content)}`) };
  }
  if (kind === 'resource') {
    if (Object.keys(promptArguments(args)).length > 0)
      throw usageError('A resource takes no arguments: fill in its URI.');
    const json = await toolset.readResource(name, options);
    return { json, lines: json.contents.map(textOfResource) };
  }
  const schema = toolset.offer.tools.find((tool) => tool.name === name)?.inputSchema;
  const json = await toolset.callTool(name, toolArguments(args, schema), options);
  const lines = json.content.map(textOf);
  if (lines.length === 0 && json.structuredContent !== undefined) lines.push(JSON.stringify(json.structuredContent));
  if (!json.isError) return { json, lines };
  say(lines.join('\n') || 'The tool failed.');
  return { json, lines: [], exitCode: EXIT.failed };
}

export async function invoke(toolset: McpToolset, request: Request): Promise<Report> {
  const interrupted = new AbortController();
  // The server is told. A second signal, like one before the call, ends the process at once.
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupted.abort());
  try {
    const options = { ...request.options, signal: interrupted.signal };
    return { ...(await send(toolset, { ...request, options })), verbatim: true };
  } catch (error) {
    if (interrupted.signal.aborted) throw new Failure('failed', 'Cancelled. The call may have run.');
    if (error instanceof ProtocolError) throw new Failure('failed', error.message);
    if (!(error instanceof RemoteError)) throw error;
    const message = error.mayHaveRun ? `${error.message}. The call may have run.` : error.message;
    throw new Failure(LOST.includes(error.code) ? 'unavailable' : 'failed', message);
  }
}
