import { repeats, type Field, type Pattern, type Piece, type Variable } from './pattern.js';
import { TemplateError } from './template-error.js';

export type ExpandValues = Readonly<Record<string, string | readonly string[] | undefined>>;

/**
 * RFC 6570 expansion, but for what would not read back as the same values: `%`, `?`, `#` and separators in a value
 * are escaped, a query always starts with `?`, and a required variable cannot be left out.
 */
export function expandPattern({ text, segments, query, fragment }: Pattern, values: ExpandValues): string {
  const itemsOf = ({ name }: Variable): readonly string[] =>
    Object.hasOwn(values, name) ? [values[name] ?? []].flat() : [];

  const fill = ({ literals, variables }: Piece, optional = false, separator?: string): string =>
    variables.reduce((filled, variable, index) => {
      const items = itemsOf(variable);
      if (!optional && (items.length === 0 || items.includes(''))) {
        throw new TemplateError(text, `needs a value for "${variable.name}"`);
      }
      const delimiters = literals.slice(1, -1).join('') + (variable.separator?.[0] ?? '');
      const encoded = items.map((item) => encode(item, variable, delimiters));
      return filled + encoded.join(separator ?? variable.separator ?? ',') + literals[index + 1]!;
    }, literals[0]!);

  const given = ({ piece, optional }: Field): boolean => !optional || itemsOf(piece.variables[0]!).length > 0;

  const pairs = [...query]
    .filter(([, field]) => given(field))
    .map(([key, field]) => `${key}=${fill(field.piece, field.optional, repeats(field) ? `&${key}=` : undefined)}`);
  return (
    segments.map((segment) => fill(segment)).join('/') +
    (pairs.length > 0 ? `?${pairs.join('&')}` : '') +
    (fragment && given(fragment) ? `#${fill(fragment.piece, fragment.optional)}` : '')
  );
}

function encode(value: string, { reserved, inPath }: Variable, delimiters: string): string {
  const escaped = delimiters + (reserved ? `?#${inPath ? '' : '&'}` : "!'()*");
  return (reserved ? encodeURI(value) : encodeURIComponent(value)).replace(/[^A-Za-z\d%]/g, (mark) =>
    escaped.includes(mark) ? `%${mark.charCodeAt(0).toString(16).toUpperCase()}` : mark,
  );
}
