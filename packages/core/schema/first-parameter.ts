/** How a method uses its first parameter. */
export interface Parameter {
  /** '' for a pattern. */
  readonly name: string;
  /** The members that it reads. */
  readonly members: readonly string[];
}

const COMMENTS = String.raw`(?:\s|/\*[^]*?\*/|//.*)*`;
const HEAD = new RegExp(String.raw`^[^(]*\(${COMMENTS}(\.\.\.|\{[^}]*\}|\[|[\p{ID_Continue}$]+)?`, 'u');
const FORWARDS = /\[native code\]|(?:[(,=]|\.\.\.)\s*arguments\s*[,)[]/;

/**
 * Reads a method's source, which is all there is without type metadata. Undefined: it uses no first parameter.
 * 'hidden': it is a wrapper that forwards whatever it is given. A word in a text or a comment counts as a use: to tell
 * those from code takes a parser, and a use that is missed would publish an empty schema.
 */
export function firstParameterOf(method: unknown): Parameter | 'hidden' | undefined {
  if (typeof method !== 'function') return undefined;
  const code = Function.prototype.toString.call(method);
  const [head = '', name] = HEAD.exec(code) ?? [];
  const body = code.slice(head.length);
  if (name === '...' || FORWARDS.test(body)) return 'hidden';
  if (name === undefined || /^\{\s*\}$/.test(name)) return undefined;
  if (name === '[' || name.startsWith('{')) {
    return { name: '', members: [...name.matchAll(/[{,]\s*([\p{ID_Continue}$]+)/gu)].map(([, member]) => member!) };
  }
  const word = name.replaceAll('$', '\\$');
  const uses = [...body.matchAll(new RegExp(`(?<![\\w$]|[^.]\\.)${word}(?![\\w$])(?:\\??\\.([\\w$]+))?`, 'g'))];
  const members = uses.flatMap(([, member]) => member ?? []);
  // A callback's own `_` is another variable.
  return (name === '_' ? members : uses).length === 0 ? undefined : { name, members };
}
