import { expectTypeOf, it } from 'vitest';
import type { UriVariables } from './index.js';

it('requires path variables and leaves query variables optional', () => {
  expectTypeOf<UriVariables<'billing://invoices/{id}{?fields}'>>().toEqualTypeOf<{ id: string; fields?: string }>();
  expectTypeOf<UriVariables<'a://b?q={c}{&d,e}{#f}'>>().toEqualTypeOf<{
    c: string;
    d?: string;
    e?: string;
    f?: string;
  }>();
});

it('reads every operator', () => {
  expectTypeOf<UriVariables<'a://{b,c}/{+d}{/e}{.f}{;g}'>>().toEqualTypeOf<
    Record<'b' | 'c' | 'd' | 'e' | 'f' | 'g', string>
  >();
});

it('gives a list for an exploded variable', () => {
  expectTypeOf<UriVariables<'a://b{/path*}{?tag*,c}'>>().toEqualTypeOf<{
    path: string[];
    tag?: string[];
    c?: string;
  }>();
});

it('gives nothing for a fixed URI and anything for an unknown one', () => {
  expectTypeOf<UriVariables<'billing://policy'>>().toEqualTypeOf<{}>();
  expectTypeOf<UriVariables<string>>().toEqualTypeOf<Record<string, string | string[]>>();
});

it('does not fit a method that disagrees with the template', () => {
  type Read = (variables: UriVariables<'a://{id}{?fields}'>) => void;
  expectTypeOf<(variables: { id: string }) => void>().toExtend<Read>();
  expectTypeOf<(variables: { key: string }) => void>().not.toExtend<Read>();
  expectTypeOf<(variables: { id: number }) => void>().not.toExtend<Read>();
  expectTypeOf<(variables: { id: string; fields: string }) => void>().not.toExtend<Read>();
});
