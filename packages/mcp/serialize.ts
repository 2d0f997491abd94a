import type { JSONRPCMessage } from '@modelcontextprotocol/server';

const LIST_FIELDS = ['tools', 'prompts', 'resources', 'resourceTemplates'] as const;
const written = new WeakMap<object, string>();

/** Marks an entry of a list as one that never changes, so that its JSON is written once. */
export function constant<T extends object>(entry: T): T {
  if (!written.has(entry)) written.set(entry, JSON.stringify(entry));
  return entry;
}

/** Gives what `JSON.stringify` would, apart from the order of keys. */
export function serialize(message: JSONRPCMessage): string {
  if (!('result' in message)) return JSON.stringify(message);
  const field = LIST_FIELDS.find((name) => Array.isArray(message.result[name]));
  if (!field) return JSON.stringify(message);
  const { [field]: list, ...others } = message.result;
  const entries = (list as object[]).map((entry) => written.get(entry) ?? JSON.stringify(entry)).join(',');
  const rest = JSON.stringify(others).slice(1);
  return `{"jsonrpc":"2.0","id":${JSON.stringify(message.id)},"result":{"${field}":[${entries}]${rest === '}' ? '' : ','}${rest}}`;
}
