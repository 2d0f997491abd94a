import { Refusal } from '../errors.js';

const MAX_URI_LENGTH = 8192;

export const SCHEME = /^[a-z][a-z\d+.-]*:/i;

/** Stands for what cannot be decoded. Unlike a lone `%`, it cannot become an escape when its neighbours are decoded. */
export const BROKEN_ESCAPE = '%!';

const RESPELLABLE = /[^\w.~:/?#[\]@!$&'()*+,;=-]/;
const RESPELLED = /%[\dA-Fa-f]{2}|[^\w.~:/?#[\]@!$&'()*+,;=-]/gu;

/** A URI cut at its delimiters, still percent-encoded. The scheme and the authority count as segments. */
export interface UriParts {
  readonly segments: readonly string[];
  readonly query: readonly (readonly [key: string, value: string])[];
  readonly fragment: string | undefined;
}

/** The parts of a URI that a caller sent. */
export function readUri(uri: string): UriParts {
  if (uri.length > MAX_URI_LENGTH) {
    throw new Refusal('invalid_arguments', `The URI has ${uri.length} characters; the limit is ${MAX_URI_LENGTH}`);
  }
  return splitUri(normalize(uri));
}

export function splitUri(uri: string): UriParts {
  const [address, fragment] = cut(uri, '#');
  const [path, query] = cut(address, '?');
  const segments = path.split('/');
  segments[0] = segments[0]!.replace(SCHEME, (scheme) => scheme.toLowerCase());
  return { segments, query: query ? query.split('&').filter(Boolean).map(splitPair) : [], fragment };
}

/**
 * One spelling for equivalent texts (RFC 3986, 6.2.2), so that `café`, `caf%c3%a9` and `%63af%C3%A9` are one resource.
 * Escaped punctuation stays escaped: that is how a value holds the separator of `{name}.{extension}`.
 */
export function normalize(text: string): string {
  return RESPELLABLE.test(text) ? text.replace(RESPELLED, respell) : text;
}

/** The form in which normalized text is compared whole, where `%2D` and `-` cannot mean different things. */
export function literalKey(text: string): string {
  return text.includes('%') ? text.replace(/%(?:2D|2E|5F|7E)/g, decodeURIComponent) : text;
}

function respell(found: string): string {
  if (found.length < 3) return found === '%' || /\p{Cs}/u.test(found) ? BROKEN_ESCAPE : encodeURIComponent(found);
  const character = String.fromCharCode(Number.parseInt(found.slice(1), 16));
  return /[A-Za-z\d]/.test(character) ? character : found.toUpperCase();
}

function splitPair(pair: string): [string, string] {
  const [key, value = ''] = cut(pair, '=');
  return [literalKey(key), value];
}

function cut(text: string, delimiter: string): [string, string?] {
  const at = text.indexOf(delimiter);
  return at < 0 ? [text] : [text.slice(0, at), text.slice(at + 1)];
}
