import { BROKEN_ESCAPE, literalKey, normalize, SCHEME, splitUri } from './parts.js';
import { spansSegments, type Field, type Pattern, type Piece, type Variable } from './pattern.js';
import { TemplateError } from './template-error.js';

const EXPRESSION = /(\{[^{}]*\})/;
const VARIABLE = /^(\w+(?:[.-]\w+)*)(\*|:\d+)?$/;
const MARKER = /\{(\d+)\}/;

/** A template with its operators spelt out and each variable replaced by its index: `a:b{/c}{?d}` is `a:b/{0}?d={1}`. */
interface Outline {
  readonly text: string;
  spelt: string;
  readonly variables: Variable[];
  readonly optional: Set<Variable>;
}

export function parsePattern(text: string): Pattern {
  const outline: Outline = { text, spelt: '', variables: [], optional: new Set() };
  if (!SCHEME.test(text)) throw new TemplateError(text, 'has no scheme: start it with one, as in "docs://"');
  for (const [index, token] of text.split(EXPRESSION).entries()) {
    if (index % 2 === 0) addLiteral(outline, token);
    else addExpression(outline, token);
  }

  const parts = splitUri(outline.spelt);
  const segments = parts.segments.map((segment) => toPiece(outline, segment));
  const spanning = outline.variables.filter(spansSegments);
  if (spanning.length > 1) {
    throw ambiguous(outline, spanning, 'only one variable may cover several segments');
  }
  const query = new Map<string, Field>();
  for (const [key, value] of parts.query) {
    if (MARKER.test(key)) throw new TemplateError(text, 'has a variable in a query key: write {?name} or ?key={name}');
    if (query.has(key)) throw new TemplateError(text, `has the query key "${key}" twice`);
    query.set(key, toField(outline, value));
  }
  return {
    text,
    variables: outline.variables,
    segments,
    span: segments.findIndex((segment) => segment.variables.some(spansSegments)),
    query,
    fragment: parts.fragment === undefined ? undefined : toField(outline, parts.fragment),
  };
}

function addLiteral(outline: Outline, literal: string): void {
  const { text } = outline;
  if (/[{}]/.test(literal)) throw new TemplateError(text, 'has a brace without its pair');
  if (/[\s\p{Cc}]/u.test(literal)) {
    throw new TemplateError(text, 'has white space or a control character: percent-encode it, as in %20');
  }
  const normal = normalize(literal);
  if (normal.includes(BROKEN_ESCAPE)) throw new TemplateError(text, 'has a broken escape: write a percent sign as %25');
  outline.spelt += normal;
}

function addExpression(outline: Outline, expression: string): void {
  const { text, variables } = outline;
  const operator = /^[+#./;?&]/.exec(expression.slice(1))?.[0] ?? '';
  checkPlace(outline, operator, expression);
  const optional = /[?&#]/.test(operator);
  const inPath = !optional && !/[?#]/.test(outline.spelt);

  for (const [position, spec] of expression
    .slice(1 + operator.length, -1)
    .split(',')
    .entries()) {
    const [, name, modifier] = VARIABLE.exec(spec) ?? [];
    if (name === undefined || name === '__proto__') {
      throw new TemplateError(text, `has a bad variable name in ${expression}: use letters, digits and underscores`);
    }
    if (modifier?.startsWith(':')) {
      throw new TemplateError(text, `cuts "${name}" short, so a URI would not hold its value: remove "${modifier}"`);
    }
    if (variables.some((other) => other.name === name)) throw new TemplateError(text, `uses "${name}" twice`);

    const joint = jointOf(operator, name);
    const variable: Variable = {
      name,
      inPath,
      reserved: operator === '+' || operator === '#',
      relative: outline.spelt.endsWith('/') && !/^[^/]*:\/\/$/.test(outline.spelt),
      separator: modifier && (joint.startsWith('&') ? '&' : joint),
    };
    const lead = position > 0 ? joint : operator === '' || operator === '+' ? '' : operator + joint.slice(1);
    outline.spelt += `${lead}{${variables.length}}`;
    variables.push(variable);
    if (optional) outline.optional.add(variable);
  }
}

/** What RFC 6570 writes before each value of an expression but the first. */
function jointOf(operator: string, name: string): string {
  if (operator === '?' || operator === '&') return `&${name}=`;
  if (operator === ';') return `;${name}=`;
  return operator === '/' || operator === '.' ? operator : ',';
}

function checkPlace({ text, spelt }: Outline, operator: string, expression: string): void {
  const inQuery = spelt.includes('?');
  if (spelt.includes('#') && /[?&#]/.test(operator)) throw new TemplateError(text, `has ${expression} in its fragment`);
  if (operator === '?' && inQuery) {
    throw new TemplateError(text, `starts its query twice: write {&${expression.slice(2)}`);
  }
  if (operator === '&' && !inQuery) {
    throw new TemplateError(text, `continues a query that has not started: write {?${expression.slice(2)}`);
  }
}

function toField(outline: Outline, spelt: string): Field {
  const piece = toPiece(outline, spelt);
  const optional = piece.variables.find((variable) => outline.optional.has(variable));
  if (optional && piece.literals.join('') !== '') {
    throw new TemplateError(
      outline.text,
      `has text after "${optional.name}", which a URI may leave out: move the text`,
    );
  }
  return { piece, optional: optional !== undefined };
}

function toPiece(outline: Outline, spelt: string): Piece {
  const tokens = spelt.split(MARKER);
  const literals = tokens.filter((_, index) => index % 2 === 0).map(literalKey);
  const variables = tokens.filter((_, index) => index % 2 === 1).map((marker) => outline.variables[Number(marker)]!);
  for (let index = 1; index < variables.length; index++) {
    const pair = variables.slice(index - 1, index + 1);
    if (pair.some(({ reserved, separator }) => reserved || separator !== undefined)) {
      throw ambiguous(outline, pair, 'a {+name}, {#name} or {name*} variable needs a segment of its own');
    }
    if (!/[^A-Za-z\d%]/.test(literals[index]!)) {
      throw ambiguous(outline, pair, 'put a "/" or other punctuation between them');
    }
  }
  return { literals, variables };
}

function ambiguous({ text }: Outline, [first, second]: readonly Variable[], mend: string): TemplateError {
  return new TemplateError(text, `cannot tell where "${first?.name}" ends and "${second?.name}" begins: ${mend}`);
}
