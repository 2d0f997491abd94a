import { expect, it } from 'vitest';
import { parseTemplate, UriRouter } from './index.js';

const routerOf = (texts: string[]) => new UriRouter(texts.map((text) => [parseTemplate(text), text] as const));

it('prefers an exact URI, then the more specific template, in any order of declaration', () => {
  const bestFirst = [
    'a://b/c/d.md',
    'a://b/c/d.md{?q}',
    'a://b/c/{name}.md',
    'a://b/c/{name}',
    'a://b/c/{names*}',
    'a://b/c/{+rest}',
    'a://b/{folder}/d.md',
    'a://b/{+rest}.md',
    'a://b/{+rest}/d.md',
    'a://b/{+rest}',
    'a://{+rest}',
  ];
  for (const [index, best] of bestFirst.entries()) {
    const rest = bestFirst.slice(index);
    expect(routerOf(rest).match('a://b/c/d.md')?.value).toBe(best);
    expect(routerOf(rest.toReversed()).match('a://b/c/d.md')?.value).toBe(best);
  }
});

it('tells templates apart by their query', () => {
  const router = routerOf(['a://b{?v}', 'a://b?v={v}', 'a://b?v=1', 'a://b?v=1&w={w}']);
  expect(router.match('a://b')?.value).toBe('a://b{?v}');
  expect(router.match('a://b?v=2')?.value).toBe('a://b?v={v}');
  expect(router.match('a://b?v=1')?.value).toBe('a://b?v=1');
  expect(router.match('a://b?w=2&v=1')).toEqual({ value: 'a://b?v=1&w={w}', variables: { w: '2' } });
});

it('keeps schemes apart', () => {
  const router = routerOf(['file://docs/{name}', 'files://docs/{name}']);
  expect(router.match('files://docs/a')?.value).toBe('files://docs/{name}');
  expect(router.match('FILE://docs/a')?.value).toBe('file://docs/{name}');
  expect(router.match('other://docs/a')).toBeUndefined();
  expect(router.match('//docs/a')).toBeUndefined();
  expect(router.match('')).toBeUndefined();
});

it('gives an exact URI its route however it is spelt', () => {
  const router = routerOf(['a://b/{name}', 'a://b/top-secret']);
  expect(router.match('a://b/%74op%2Dsecret')?.value).toBe('a://b/top-secret');
});

it('leaves a literal branch that leads nowhere', () => {
  expect(routerOf(['a://b/c/d', 'a://b/{x}/e']).match('a://b/c/e')?.variables).toEqual({ x: 'c' });
});

it('does not hand a refused value to a looser template', () => {
  expect(() => routerOf(['a://b/{name}', 'a://{+rest}']).match('a://b/c%2Fd')).toThrow('"name" has a slash');
});

it('refuses a URI that is too long', () => {
  expect(() => routerOf([]).match('a://'.padEnd(8193, '/'))).toThrow('the limit is 8192');
});

it.each(['a://t$/{id}', 'a://b/{id}/t$', 'a://b/t$-{id}', 'a://b/{id}.t$', 'a://b/{+id}/t$'])(
  'finds each of 2,000 templates like %s',
  (form) => {
    const texts = Array.from({ length: 2000 }, (_, index) => form.replace('$', String(index)));
    const router = routerOf(texts);
    expect(texts.map((text) => router.match(text.replace(/\{.*\}/, '7'))?.value)).toEqual(texts);
  },
);
