/** How a method uses its first parameter. */
export interface Parameter {
  /** '' for a pattern. */
  readonly name: string;
  /** The members that it reads. */
  readonly members: readonly string[];
  /** It also uses the parameter as a whole. */
  readonly handedOn: boolean;
}

const COMMENT_OR_TEXT = /\/\*[^]*?\*\/|\/\/.*|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|`(?:\\.|[^`\\])*`/g;
const HEAD = /^[^(]*\(\s*(\.\.\.|\{[^}]*\}|[\p{ID_Continue}$]+)?/u;

/**
 * Reads a method's source, which is all there is without type metadata. Undefined: it uses no first parameter.
 * 'hidden': it is a wrapper that forwards whatever it is given.
 */
export function firstParameterOf(method: unknown): Parameter | 'hidden' | undefined {
  if (typeof method !== 'function') return undefined;
  // Of a template, only the substitutions are code.
  const code = Function.prototype.toString
    .call(method)
    .replace(COMMENT_OR_TEXT, (text) => (text.startsWith('`') ? (text.match(/\$\{[^}]*/g) ?? []).join(';') : ' '));
  const [head = '', name] = HEAD.exec(code) ?? [];
  const body = code.slice(head.length);
  if (name === undefined) return /\[native code\]|,\s*arguments\s*\)/.test(body) ? 'hidden' : undefined;
  if (name === '...') return 'hidden';
  if (name.startsWith('{')) {
    const members = [...name.matchAll(/[{,]\s*([\p{ID_Continue}$]+)/gu)].map(([, member]) => member!);
    return /^\{\s*\}$/.test(name) ? undefined : { name: '', members, handedOn: false };
  }
  const word = name.replaceAll('$', '\\$');
  const withoutKeys = body.replace(new RegExp(`[{,]\\s*${word}\\s*:`, 'g'), ' ');
  const uses = [...withoutKeys.matchAll(new RegExp(`(?<![\\w$]|[^.]\\.)${word}(?![\\w$])(?:\\??\\.([\\w$]+))?`, 'g'))];
  const members = uses.flatMap(([, member]) => member ?? []);
  return uses.length === 0 ? undefined : { name, members, handedOn: members.length < uses.length };
}
