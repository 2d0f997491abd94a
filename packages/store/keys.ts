import { createHash } from 'node:crypto';

const PLAIN = /^(?!#)[\x20-\x7e]{0,200}$/;

/**
 * Any string as text that both databases can index: itself when short and plain, or else a digest.
 * It cannot be reversed, so keep the original in the row's JSON.
 */
export function toKey(text: string): string {
  return PLAIN.test(text) ? text : `#${createHash('sha256').update(text, 'utf16le').digest('base64url')}`;
}
