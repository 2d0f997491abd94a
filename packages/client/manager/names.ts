import { createHash } from 'node:crypto';

// What model providers accept as a tool's name.
const MAX_NAME = 64;
const MAX_SERVER = 24;
const PLAIN_SERVER = /^[A-Za-z0-9-]+(_[A-Za-z0-9-]+)*$/;
const PLAIN_ITEM = /^[\w-]+$/;
/** A name that ends like a digest gets one too, so none can pose as another's. */
const DIGEST = /-[0-9a-f]{8}$/;

/** `server__item`. It depends on these two names alone, so it stays the same when other servers come and go. */
export function mergedName(server: string, item: string): string {
  const prefix = serverPrefix(server);
  return prefix + fitted(item, PLAIN_ITEM, MAX_NAME - prefix.length);
}

/** The server's part has no `__` and no `_` at its end, so the first `__` divides a merged name. */
export function serverPrefix(server: string): string {
  return `${fitted(server, PLAIN_SERVER, MAX_SERVER)}__`;
}

/** A name as it is, unless a server of ours could not publish it. */
export function publishableName(item: string): string {
  return fitted(item, /^[\w.-]+$/, 100);
}

function fitted(name: string, plain: RegExp, room: number): string {
  if (name.length <= room && plain.test(name) && !DIGEST.test(name)) return name;
  const digest = createHash('sha256').update(name, 'utf16le').digest('hex').slice(0, 8);
  return `${name.replace(/[^A-Za-z0-9-]+/g, '_').slice(0, room - 9)}-${digest}`;
}
