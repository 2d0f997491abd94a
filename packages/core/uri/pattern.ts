export interface Variable {
  readonly name: string;
  /** Only a path variable is held to the rules for paths. */
  readonly inPath: boolean;
  /** `{+name}` and `{#name}`: the value may hold reserved characters, slashes among them. */
  readonly reserved: boolean;
  /** The template has just written a path's slash, so a value that starts with another would be an absolute path. */
  readonly relative: boolean;
  /** What stands between the items of an exploded variable. */
  readonly separator: string | undefined;
}

/** A path segment, a query value or a fragment: variables, with one literal before, between and after them. */
export interface Piece {
  readonly literals: readonly string[];
  readonly variables: readonly Variable[];
}

/** A query value or the fragment. */
export interface Field {
  readonly piece: Piece;
  readonly optional: boolean;
}

/** A template, cut at the same delimiters as the URIs that it matches. */
export interface Pattern {
  readonly text: string;
  readonly variables: readonly Variable[];
  readonly segments: readonly Piece[];
  /** The index of the one segment that may stretch over several of a URI's, or -1. */
  readonly span: number;
  readonly query: ReadonlyMap<string, Field>;
  readonly fragment: Field | undefined;
}

export function spansSegments({ inPath, reserved, separator }: Variable): boolean {
  return inPath && (reserved || separator === '/');
}

/** Whether a query key may come more than once, as in `{?tag*}`. */
export function repeats({ piece }: Field): boolean {
  return piece.variables[0]?.separator === '&';
}
