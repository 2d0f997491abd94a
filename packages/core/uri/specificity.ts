import { spansSegments, type Pattern, type Piece } from './pattern.js';

/**
 * Sorts the more specific pattern first: a fixed URI; then by the first segment that differs; then the one that
 * demands more of the query and fragment. The text settles the rest, so the order of declaration never matters.
 */
export function bySpecificity(a: Pattern, b: Pattern): number {
  return (
    Number(a.variables.length > 0) - Number(b.variables.length > 0) ||
    comparePieces(a.segments, b.segments) ||
    comparePieces(requiredPieces(a), requiredPieces(b)) ||
    a.variables.length - b.variables.length ||
    Number(a.text > b.text) - Number(a.text < b.text)
  );
}

function comparePieces(a: readonly Piece[], b: readonly Piece[]): number {
  for (let index = 0; index < a.length && index < b.length; index++) {
    const order = comparePiece(a[index]!, b[index]!);
    if (order !== 0) return order;
  }
  return b.length - a.length;
}

function comparePiece(a: Piece, b: Piece): number {
  return reach(a) - reach(b) || b.literals.join('').length - a.literals.join('').length;
}

/** A literal, then single values, then a list within a segment, then whatever covers several segments. */
function reach({ variables }: Piece): number {
  if (variables.some(spansSegments)) return 3;
  if (variables.some(({ separator }) => separator !== undefined)) return 2;
  return variables.length > 0 ? 1 : 0;
}

function requiredPieces({ query, fragment }: Pattern): Piece[] {
  return [...query.values(), ...(fragment ? [fragment] : [])]
    .filter(({ optional }) => !optional)
    .map(({ piece }) => piece)
    .sort(comparePiece);
}
