import { badValue, decodeValue } from './decode.js';
import { literalKey, type UriParts } from './parts.js';
import { repeats, type Field, type Pattern, type Piece, type Variable } from './pattern.js';
import type { Values } from './variables.js';

/** A variable's text, not yet decoded. Its problem counts only once the whole URI is known to fit. */
interface Capture {
  readonly variable: Variable;
  readonly items: readonly string[];
  readonly problem?: string | undefined;
}

/** The values in a URI, or `undefined` if it has another shape. Throws for a URI that fits but has a bad value. */
export function matchPattern(pattern: Pattern, uri: UriParts): Values | undefined {
  const captures: Capture[] = [];
  const fits =
    fitsPath(pattern, uri.segments, captures) &&
    fitsQuery(pattern, uri, captures) &&
    (pattern.fragment
      ? fitsField(pattern.fragment, uri.fragment === undefined ? [] : [uri.fragment], captures)
      : uri.fragment === undefined);
  if (!fits) return undefined;

  const values: Values = {};
  for (const { variable, items, problem } of captures) {
    if (problem) throw badValue(variable, problem);
    values[variable.name] =
      variable.separator === undefined
        ? decodeValue(variable, items[0]!)
        : items.map((item) => decodeValue(variable, item));
  }
  return values;
}

function fitsPath({ segments: pieces, span }: Pattern, segments: readonly string[], captures: Capture[]): boolean {
  const extra = segments.length - pieces.length;
  if (span < 0 ? extra !== 0 : extra < 0) return false;
  return pieces.every((piece, index) => {
    const text =
      index === span
        ? segments.slice(span, span + extra + 1).join('/')
        : segments[index < span ? index : index + extra];
    return fitsPiece(piece, text!, captures);
  });
}

function fitsQuery({ query }: Pattern, uri: UriParts, captures: Capture[]): boolean {
  // An unknown key is no match: to ignore a misspelt filter would be to give a wrong answer.
  if (!uri.query.every(([key]) => query.has(key))) return false;
  for (const [key, field] of query) {
    const texts = uri.query.filter(([given]) => given === key).map(([, value]) => value);
    if (!fitsField(field, texts, captures)) return false;
    // RFC 6570 expands `{id}{?a}{&b}` without `a` to `7&b=1`, which must not pass for an id.
    if (field.optional && uri.query.length === 0 && uri.segments.at(-1)!.includes(`&${key}=`)) {
      captures.push({ variable: field.piece.variables[0]!, items: [], problem: 'must come after a "?"' });
    }
  }
  return true;
}

function fitsField(field: Field, texts: readonly string[], captures: Capture[]): boolean {
  const [text] = texts;
  const [variable] = field.piece.variables;
  if (text === undefined) return field.optional;
  if (!variable) return texts.length === 1 && fitsPiece(field.piece, text, captures);
  if (repeats(field)) captures.push({ variable, items: texts });
  else if (texts.length > 1) captures.push({ variable, items: texts, problem: 'is given more than once' });
  else if (field.optional) captures.push({ variable, items: itemsOf(variable, text) });
  else return fitsPiece(field.piece, text, captures);
  return true;
}

/** The outer literals are anchored and each inner one is sought once, so nothing is tried twice. */
function fitsPiece({ literals, variables }: Piece, text: string, captures: Capture[]): boolean {
  const prefix = literals[0]!;
  if (variables.length === 0) return literalKey(text) === prefix;
  const suffix = literals.at(-1)!;
  const end = text.length - suffix.length;
  if (!text.startsWith(prefix) || !text.endsWith(suffix) || (suffix !== '' && insideEscape(text, end))) return false;

  let start = prefix.length;
  for (const [index, variable] of variables.entries()) {
    const last = index === variables.length - 1;
    const after = literals[index + 1]!;
    const stop = last ? end : seek(text, after, start + 1);
    if (stop <= start) return false;
    const items = itemsOf(variable, text.slice(start, stop));
    if (items.includes('')) return false;
    // If the separator could as well be taken from inside this value, any choice would be a guess.
    const before = literals[index]!;
    const rival = index > 0 ? seek(text, before, start - before.length + 1) : -1;
    const unclear = rival >= 0 && rival + before.length < stop;
    const problem = unclear ? `has no clear start: percent-encode each "${before}" that is part of a value` : undefined;
    captures.push({ variable, items, problem });
    start = stop + after.length;
  }
  return true;
}

function itemsOf({ separator }: Variable, text: string): string[] {
  return separator === undefined ? [text] : text.split(separator);
}

function seek(text: string, literal: string, from: number): number {
  let at = text.indexOf(literal, from);
  while (at >= 0 && insideEscape(text, at)) at = text.indexOf(literal, at + 1);
  return at;
}

function insideEscape(text: string, at: number): boolean {
  return text[at - 1] === '%' || text[at - 2] === '%';
}
