import { UriTemplate as SdkTemplate } from '@modelcontextprotocol/server';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Refusal } from '../errors.js';
import { parseTemplate, TemplateError, UriRouter } from './index.js';
import { parsePattern } from './parse.js';
import { bySpecificity } from './specificity.js';

const seeded = { seed: 6570, numRuns: 500 };

const textOf = (units: string[], maxLength: number, minLength = 1) =>
  fc.array(fc.constantFrom(...units), { minLength, maxLength }).map((chosen) => chosen.join(''));

const UNITS = [...'aZ0-._~%?#&=+,;:@!*[ é'.split(''), '😀', '%2F', '%41'];
const name = textOf(UNITS, 6).filter((value) => value !== '.' && value !== '..');
const names = fc.array(name, { minLength: 1, maxLength: 3 });
const path = names.map((items) => items.join('/'));
const anyText = textOf([...UNITS, '/', '\\', '..'], 6, 0);

function outcome<T>(run: () => T): T | string {
  try {
    return run();
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
}

it.each<[string, fc.Arbitrary<Record<string, string | string[]>>]>([
  ['x://{a}/p-{b}.md', fc.record({ a: name, b: name })],
  ['x://{a}-{b}{.c}', fc.record({ a: name, b: name, c: name })],
  ['x://{a,b}{/c}{;d}', fc.record({ a: name, b: name, c: name, d: name })],
  ['x://p/{+a}/q/{b}', fc.record({ a: path, b: name })],
  ['x://p{/a*}/{b*}/q{.c*}/r{;d*}', fc.record({ a: names, b: names, c: names, d: names })],
  ['x://p{?a,b*}{&c}{#d}', fc.record({ a: anyText, b: names, c: anyText, d: anyText }, { requiredKeys: [] })],
  ['x://p?q={a}&r={+b}#{c}', fc.record({ a: name, b: path, c: name })],
])('%s reads back what it expands', (text, values) => {
  const template = parseTemplate(text);
  fc.assert(
    fc.property(values, (given) => {
      expect(template.match(template.expand(given))).toEqual(given);
    }),
    seeded,
  );
});

it('reads what the SDK expands', () => {
  const text = 'x://p/{a}/q{?b,c}';
  fc.assert(
    fc.property(fc.record({ a: name, b: name, c: name }, { requiredKeys: ['a'] }), (given) => {
      expect(parseTemplate(text).match(new SdkTemplate(text).expand(given))).toEqual(given);
    }),
    seeded,
  );
});

it('routes as a scan of every template would', () => {
  const segment = fc.constantFrom('a', 'b', 'a.b', '', '{$}', 'a{$}', '{$}.b', '{$}.{$}', '{$*}');
  const span = fc.constantFrom('', '', '/{+$}', '{/$*}', '/a{+$}', '/{+$}.b');
  const segments = fc.array(segment, { maxLength: 2 }).map((all) => all.map((one) => `/${one}`).join(''));
  const template = fc
    .tuple(fc.constantFrom('x:', 'y:'), segments, span, segments, fc.constantFrom('', '', '{?q}', '?q=1'))
    .map((parts) => parts.join('').replace(/\$/g, (_, at) => `v${at}`));
  const uri = fc
    .tuple(textOf(['/a', '/b', '/a.b', '/a%2Eb', '/%61a.b', '/', '/..'], 4), fc.constantFrom('', '', '?q=1'))
    .map((parts) => `x:${parts.join('')}`);

  const seen = new Set<string>();
  fc.assert(
    fc.property(fc.array(template, { minLength: 5, maxLength: 20 }), fc.array(uri, { minLength: 5 }), (texts, uris) => {
      const router = new UriRouter(texts.map((text) => [parseTemplate(text), text] as const));
      const ordered = texts
        .map(parsePattern)
        .sort(bySpecificity)
        .map(({ text }) => parseTemplate(text));
      for (const given of uris) {
        const scanned = outcome(() => {
          const first = ordered.find((candidate) => candidate.match(given));
          return first && { value: first.text, variables: first.match(given) };
        });
        seen.add(typeof scanned);
        expect(outcome(() => router.match(given))).toEqual(scanned);
      }
    }),
    seeded,
  );
  expect(seen).toEqual(new Set(['object', 'string', 'undefined']));
});

it('never lets a path leave its folder', () => {
  const template = parseTemplate('x://docs/{+path}');
  const units = ['a', '.', '..', '/', '\\', '%2e', '%2F', '%5c', '%', '2', 'e', '%32'];
  fc.assert(
    fc.property(textOf(units, 8), (rest) => {
      const values = outcome(() => template.match(`x://docs/${rest}`));
      fc.pre(typeof values === 'object');
      const steps = String(values.path).split(/[/\\]/);
      expect(values.path).toBe(decodeURIComponent(rest));
      expect(steps).not.toContain('..');
      expect(steps[0]).not.toBe('');
    }),
    seeded,
  );
});

it('either parses a text or throws a TemplateError', () => {
  const units = [...'{}+#./;?&*,:=%a1é \uD800'.split(''), '{b}', '{?c}', '{&d}', '{+e}', '{#f}', '{/g*}'];
  fc.assert(
    fc.property(textOf(units, 6), (rest) => {
      try {
        return parseTemplate(`x:${rest}`).text === `x:${rest}`;
      } catch (error) {
        return error instanceof TemplateError;
      }
    }),
    seeded,
  );
});
