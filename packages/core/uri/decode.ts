import { Refusal } from '../errors.js';
import type { Variable } from './pattern.js';

const CONTROL = /\p{Cc}/u;
const SLASH = /[/\\]/;
const DOT_SEGMENT = /(?:^|[/\\])\.\.?(?:[/\\]|$)/;

/** The message names the variable and never repeats the value, which may be long or secret. */
export function badValue({ name }: Variable, problem: string): Refusal {
  return new Refusal('invalid_arguments', `The URI variable "${name}" ${problem}`);
}

/** Decodes a value, or one item of a list, once. */
export function decodeValue(variable: Variable, encoded: string): string {
  let value = encoded;
  try {
    if (encoded.includes('%')) value = decodeURIComponent(encoded);
  } catch {
    throw badValue(variable, 'is not valid percent-encoded UTF-8');
  }
  if (CONTROL.test(value)) throw badValue(variable, 'has a control character');
  if (variable.inPath) {
    if (!variable.reserved && SLASH.test(value)) throw badValue(variable, 'has a slash or a backslash');
    if (DOT_SEGMENT.test(value)) throw badValue(variable, 'has a "." or ".." segment');
    if (variable.relative && SLASH.test(value.charAt(0)))
      throw badValue(variable, 'starts with a slash or a backslash');
  }
  return value;
}
