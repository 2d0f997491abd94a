import { describe, expect, it } from 'vitest';
import { Refusal } from '../errors.js';
import { parseTemplate, TemplateError, templateShape } from './index.js';

describe('parseTemplate', () => {
  it('lists the variables in the order written', () => {
    expect(parseTemplate('a://{b}{/c*}{?d,e}{&f}{#g}').variables).toEqual(['b', 'c', 'd', 'e', 'f', 'g']);
    expect(parseTemplate('billing://policy').variables).toEqual([]);
  });

  it.each([
    ['', 'no scheme'],
    ['/invoices/{id}', 'no scheme'],
    ['{scheme}://a', 'no scheme'],
    ['a://{id', 'brace'],
    ['a://id}', 'brace'],
    ['a://{{id}}', 'brace'],
    ['a://{}', 'bad variable name'],
    ['a://{ id }', 'bad variable name'],
    ['a://{=id}', 'bad variable name'],
    ['a://{a,}', 'bad variable name'],
    ['a://{__proto__}', 'bad variable name'],
    ['a://b c', 'white space'],
    ['a://100%', '%25'],
    ['a://{id:3}', 'remove ":3"'],
    ['a://{id}/{id}', '"id" twice'],
    ['a://{b}{c}', 'where "b" ends and "c" begins'],
    ['a://{b}x{c}', 'punctuation'],
    ['a://{+b}/x/{+c}', 'only one variable'],
    ['a://b{/c*}{/d*}', 'only one variable'],
    ['a://{+b}.{c}', 'segment of its own'],
    ['a://b{&c}', 'write {?c}'],
    ['a://b?c=1{?d}', 'write {&d}'],
    ['a://b{?c}/d', 'text after "c"'],
    ['a://b?{c}=1', 'query key'],
    ['a://b?c=1{&c}', '"c" twice'],
    ['a://b#c{?d}', 'in its fragment'],
  ])('rejects %j', (text, message) => {
    expect(() => parseTemplate(text)).toThrow(TemplateError);
    expect(() => parseTemplate(text)).toThrow(message);
  });
});

describe('match and expand', () => {
  it.each([
    ['billing://policy', 'billing://policy', {}],
    ['files://docs/{name}', 'files://docs/caf%C3%A9%20menu', { name: 'café menu' }],
    ['files://docs/{name}', 'files://docs/%252e%252e%252F', { name: '%2e%2e%2F' }],
    ['files://docs/{name}', 'files://docs/...', { name: '...' }],
    ['files://docs/{name}.json', 'files://docs/a.json.json', { name: 'a.json' }],
    ['files://docs/{name}{.type}', 'files://docs/a%2Etar.gz', { name: 'a.tar', type: 'gz' }],
    ['logs://{year}-{month}-{day}', 'logs://2026-03-01', { year: '2026', month: '03', day: '01' }],
    ['urn:isbn:{isbn}', 'urn:isbn:123', { isbn: '123' }],
    ['map://{x,y}{;zoom}', 'map://1,2;zoom=3', { x: '1', y: '2', zoom: '3' }],
    ['file://{+path}', 'file:///etc/a%20b', { path: '/etc/a b' }],
    ['a://b{+path}', 'a://b/c', { path: '/c' }],
    ['a://b/{+path}', 'a://b/c/50%25%3F%23', { path: 'c/50%?#' }],
    ['a://b/{+folder}/v/{file}', 'a://b/c/v/d/v/e', { folder: 'c/v/d', file: 'e' }],
    ['a://b{/path*}', 'a://b/c/d%20e', { path: ['c', 'd e'] }],
    ['a://b/{ids*}', 'a://b/1,2%2C3', { ids: ['1', '2,3'] }],
    ['a://b{;id*}', 'a://b;id=1;id=2', { id: ['1', '2'] }],
    ['a://b{?c,d}', 'a://b', {}],
    ['a://b{?c,d}', 'a://b?c=&d=..%2F', { c: '', d: '../' }],
    ['a://b{?c}{&d}', 'a://b?d=1', { d: '1' }],
    ['a://b{?tag*}', 'a://b?tag=1&tag=2', { tag: ['1', '2'] }],
    ['a://b?v=2&q={text}{&page}', 'a://b?v=2&q=c&page=3', { text: 'c', page: '3' }],
    ['a://b{?constructor}', 'a://b', {}],
    ['a://b{#part}', 'a://b#c/d', { part: 'c/d' }],
    ['a://b{#part}', 'a://b', {}],
  ])('%s goes both ways with %s', (text, uri, values) => {
    expect(parseTemplate(text).match(uri)).toEqual(values);
    expect(parseTemplate(text).expand(values)).toBe(uri);
  });

  it.each([
    ['a://b{?c,d}', 'a://b?d=2&c=1', { c: '1', d: '2' }],
    ['a://b{?c}', 'a://b?c=1+1=2', { c: '1+1=2' }],
    ['a://b{?c}', 'a://b?c', { c: '' }],
    ['a://b/{c}', 'A://b/café 😀', { c: 'café 😀' }],
    ['a://café/read-me', 'a://%63af%c3%a9/read%2dme', {}],
    ['a://caf%C3%A9', 'a://café', {}],
  ])('%s reads the spelling %s', (text, uri, values) => {
    expect(parseTemplate(text).match(uri)).toEqual(values);
  });

  it.each([
    ['a://b/{c}', 'x://b/1'],
    ['a://b/{c}', 'a://B/1'],
    ['a://b/{c}', 'a://b/'],
    ['a://b/{c}', 'a://b/1/'],
    ['a://b/{c}', 'a://b/1?d=2'],
    ['a://b/{c}', 'a://b/1#d'],
    ['a://b/{c}/d', 'a://b/%zz/e'],
    ['a://b/x{c}x', 'a://b/x'],
    ['a://b/{c}0', 'a://b/c%20'],
    ['a://b/{+c}', 'a://b/'],
    ['a://b{/c*}', 'a://b'],
    ['a://b{/c*}', 'a://b/1//2'],
    ['a://b{?c}', 'a://b?d=1'],
    ['a://b?q={c}', 'a://b'],
    ['a://b?v=1', 'a://b?v=2'],
    ['a://b?v=1', 'a://b?v=1&v=2'],
  ])('%s does not match %s', (text, uri) => {
    expect(parseTemplate(text).match(uri)).toBeUndefined();
  });

  it.each([
    ...['%zz', '%', '%C3', '%C0%AF', '%ED%A0%80', '\uD800', '%%34%31'].map((bad) => ['a://{v}', `a://${bad}`, 'UTF-8']),
    ...['%00', 'b%0Ac', '\t', '%7F', '%C2%85'].map((bad) => ['a://{v}', `a://${bad}`, 'control']),
    ...['..%2Fsecret', 'b%2fc', 'b%5Cc', 'b\\c'].map((bad) => ['a://{v}', `a://${bad}`, 'slash']),
    ...['.', '..', '%2e%2E'].map((bad) => ['a://{v}', `a://${bad}`, 'segment']),
    ...['../b', 'b/..', 'b/./c', 'b%2F..%2Fc', 'b\\..\\c'].map((bad) => ['a://{+v}', `a://${bad}`, 'segment']),
    ...['/etc', '%2Fetc', '%5Cetc'].map((bad) => ['a://b/{+v}', `a://b/${bad}`, 'starts with a slash']),
    ['a://b{/v*}', 'a://b/c/../d', 'segment'],
    ['a://b{/v*}', 'a://b/c%2Fd', 'slash'],
    ['a://b{?v}', 'a://b?v=%zz', 'UTF-8'],
    ['a://b{?v}', 'a://b?v=%00', 'control'],
    ['a://b{?v}', 'a://b?v=1&v=2', 'more than once'],
    ['a://{id}{?c}{&v}', 'a://7&v=1', 'after a "\\?"'],
    ['a://{from}-{v}', 'a://1-2-3', 'percent-encode each "-"'],
  ])('%s refuses %j', (text, uri, problem) => {
    const match = () => parseTemplate(text).match(uri);
    expect(match).toThrow(Refusal);
    expect(match).toThrow(expect.objectContaining({ code: 'invalid_arguments' }));
    expect(match).toThrow(new RegExp(`"v" .*${problem}`));
  });

  it('takes 8,192 characters and no more', () => {
    const template = parseTemplate('a://{b}');
    expect(template.match('a://'.padEnd(8192, 'x'))?.b).toHaveLength(8188);
    expect(() => template.match('a://'.padEnd(8193, 'x'))).toThrow('the limit is 8192');
  });

  it('answers a URI that would keep a backtracking matcher busy for ever', () => {
    expect(parseTemplate('a://{b}-{c}-{d}-{e}-{f}-{g}:{h}').match('a://'.padEnd(8192, 'x-'))).toBeUndefined();
  });

  it.each([{}, { id: '' }, { id: [] }, { id: undefined }])('does not expand %j without a required value', (values) => {
    expect(() => parseTemplate('a://b/{id}').expand(values)).toThrow('needs a value for "id"');
  });
});

describe('templateShape', () => {
  const shape = (text: string) => templateShape(parseTemplate(text));

  it.each([
    ['a://b/{id}', 'a://b/{key}'],
    ['a://b/{id}', 'A://b{/key}'],
    ['a://b/{+c}{?d}', 'a://b/{+e}{?f}'],
    ['a://b?c=1&d={e}', 'a://b?d={f}&c=1'],
    ['a://café', 'a://caf%c3%a9'],
  ])('is equal for %s and %s', (first, second) => {
    expect(shape(first)).toBe(shape(second));
  });

  it('differs for templates that match different URIs', () => {
    const ends = ['', '/', '/c', '/{c}', '/{+c}', '{/c*}', '/{c*}', '/{c}.md', '{?c}', '?c={c}', '?d={c}', '{#c}'];
    expect(new Set(ends.map((end) => shape(`a://b${end}`))).size).toBe(ends.length);
  });
});
