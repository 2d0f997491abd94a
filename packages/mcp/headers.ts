import { ProtocolError, type JSONRPCRequest } from '@modelcontextprotocol/server';
import type { HeaderParam } from '../core/catalog/handler.js';
import { isRecord } from '../core/json.js';
import { HEADER_MISMATCH } from './protocol.js';

// The SDK makes these checks only inside its own HTTP handler, which builds a server for each request.

type ReadHeader = (name: string) => string | undefined;

const NAME_FIELDS: ReadonlyMap<string, string> = new Map([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
  ['tasks/get', 'taskId'],
  ['tasks/update', 'taskId'],
  ['tasks/cancel', 'taskId'],
]);

/** `undefined` for a value that is not well encoded. */
function decode(value: string): string | undefined {
  if (!value.startsWith('=?base64?') || !value.endsWith('?=')) return /^[\t -~]*$/.test(value) ? value : undefined;
  const base64 = value.slice('=?base64?'.length, -'?='.length);
  const text = Buffer.from(base64, 'base64').toString();
  return Buffer.from(text).toString('base64') === base64 ? text : undefined;
}

function agrees(header: string, value: unknown): boolean {
  const text = decode(header);
  if (typeof value === 'number') return text !== undefined && /^-?\d+(\.\d+)?$/.test(text) && Number(text) === value;
  return (typeof value === 'string' || typeof value === 'boolean') && text === String(value);
}

function mismatchOf(name: string, header: string | undefined, value: unknown): ProtocolError | undefined {
  const isAbsent = value === undefined || value === null;
  if (header === undefined ? isAbsent : agrees(header, value)) return undefined;
  const fault = header === undefined ? 'is missing' : 'does not agree with the body';
  return new ProtocolError(HEADER_MISMATCH, `The ${name} header ${fault}`);
}

/** The fault, if any, in the headers that every 2026 request needs. */
export function standardHeaderFault({ method, params }: JSONRPCRequest, header: ReadHeader): ProtocolError | undefined {
  if (header('mcp-protocol-version') === undefined) return mismatchOf('MCP-Protocol-Version', undefined, '');
  const field = NAME_FIELDS.get(method);
  const name = field && params?.[field];
  return (
    mismatchOf('Mcp-Method', header('mcp-method'), method) ??
    (typeof name === 'string' ? mismatchOf('Mcp-Name', header('mcp-name'), name) : undefined)
  );
}

export function paramHeaderFault(
  params: readonly HeaderParam[],
  args: unknown,
  header: ReadHeader,
): ProtocolError | undefined {
  for (const { header: name, path } of params) {
    // A model may send an object as a JSON string, which the pipeline would open.
    const hidden = path.some((_, depth) => depth > 0 && typeof valueAt(args, path.slice(0, depth)) === 'string');
    const fault = mismatchOf(name, header(name), hidden ? {} : valueAt(args, path));
    if (fault) return fault;
  }
  return undefined;
}

function valueAt(args: unknown, path: readonly string[]): unknown {
  return path.reduce((node, key) => (isRecord(node) && Object.hasOwn(node, key) ? node[key] : undefined), args);
}
