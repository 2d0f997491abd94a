import type { CallToolResult, ContentBlock, GetPromptResult, Result } from '@modelcontextprotocol/server';
import type { Handler } from '../core/catalog/handler.js';
import { errorOf, type Failure } from '../core/errors.js';
import { isRecord } from '../core/json.js';
import type { Outcome, Output } from '../core/outcome.js';
import { errorData } from './errors.js';
import { ERROR_META } from './protocol.js';
import type { Sender } from './request.js';
import { dataText } from './serialize.js';

/** Refusals of the request itself. Any other failure of a tool is a result, which the model gets to read. */
const PROTOCOL_FAILURES: readonly string[] = [
  'not_found',
  'insufficient_scope',
  'rate_limited',
  'overloaded',
  'unavailable',
];

/** An old client would refuse the whole result for a kind of content that came after its time. */
function forVersion(block: ContentBlock, version: string): ContentBlock {
  if (block.type === 'resource_link' && version < '2025-06-18')
    return { type: 'text', text: `${block.name}: ${block.uri}` };
  if (block.type !== 'audio' || version >= '2025-03-26') return block;
  return { type: 'resource', resource: { uri: 'result://audio', mimeType: block.mimeType, blob: block.data } };
}

function blocksOf({ data, content = [] }: Pick<Output, 'data' | 'content'>): readonly ContentBlock[] {
  if (data === undefined) return content;
  return [{ type: 'text', text: typeof data === 'string' ? data : dataText(data) }, ...content];
}

function structuredOf(data: unknown, schemaRoot: unknown, modern: boolean): unknown {
  if (schemaRoot === undefined) return isRecord(data) ? data : undefined;
  // 2025 takes only an object, and the SDK lists such a schema wrapped in the same way.
  return modern || schemaRoot === 'object' ? data : { result: data };
}

function toolResult({ output: codec }: Handler, output: Output, { modern, client }: Sender): Result {
  const blocks = output.chunks ? [...output.chunks.flatMap(blocksOf), ...blocksOf(output)] : blocksOf(output);
  const content = modern ? blocks : blocks.map((block) => forVersion(block, client.protocolVersion));
  const structuredContent = structuredOf(output.data, codec && (codec.jsonSchema.type ?? 'any'), modern);
  return structuredContent === undefined ? { content } : { content, structuredContent };
}

/** A mounted server may be of a later version than the caller. */
function rawForLegacy({ output: codec }: Handler, raw: Result, version: string): Result {
  const { content, messages, structuredContent: data, ...rest } = raw as Partial<CallToolResult & GetPromptResult>;
  const structuredContent =
    data === undefined ? undefined : structuredOf(data, codec && (codec.jsonSchema.type ?? 'any'), false);
  return {
    ...rest,
    ...(content && { content: content.map((block) => forVersion(block, version)) }),
    ...(messages && { messages: messages.map((one) => ({ ...one, content: forVersion(one.content, version) })) }),
    ...(structuredContent !== undefined && { structuredContent }),
  };
}

export function isToolError({ kind }: Failure, modern: boolean): boolean {
  return !PROTOCOL_FAILURES.includes(kind) && !(modern && kind === 'cannot_ask');
}

/** An outcome as the result of `tools/call`, `prompts/get` or `resources/read`. Throws what is a protocol error. */
export function toResult(handler: Handler, { output, failure }: Outcome, sender: Sender): Result {
  if (failure) {
    if (handler.kind !== 'tool' || !isToolError(failure, sender.modern)) throw errorOf(failure);
    return {
      content: [{ type: 'text', text: failure.message }],
      isError: true,
      _meta: { [ERROR_META]: errorData(failure) },
    };
  }
  if (output.raw) return sender.modern ? output.raw : rawForLegacy(handler, output.raw, sender.client.protocolVersion);
  if (output.contents) {
    return { contents: output.contents, ...(sender.modern && { ttlMs: handler.cacheTtlMs }) };
  }
  if (!output.messages) return toolResult(handler, output, sender);
  const messages = output.messages.map(({ role, content }) => ({
    role,
    content: forVersion(content, sender.client.protocolVersion),
  }));
  return { description: handler.listing.description, messages };
}
