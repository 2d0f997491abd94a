import type { Field } from './fields.js';

/** What has been typed: text for a single control, and a tree of it for lists and groups. */
export type Draft = string | undefined | readonly Draft[] | { readonly [name: string]: Draft };

export interface Issue {
  /** `lines[2].amount`, as the server writes it. */
  readonly field: string;
  readonly message: string;
}

export const pathTo = (parent: string, key: string | number): string =>
  typeof key === 'number' ? `${parent}[${key}]` : parent === '' ? key : `${parent}.${key}`;

// A draft outlives a restart that changes the schema, so each of these takes one of any shape.

export function textOf(field: Field, draft: Draft): string {
  if (typeof draft === 'string') return draft;
  const preset = field.required ? (field.schema.const ?? field.schema.default) : undefined;
  return preset === undefined ? '' : show(field, preset);
}

export const itemsOf = (draft: Draft): readonly Draft[] => (Array.isArray(draft) ? (draft as Draft[]) : []);

export const membersOf = (draft: Draft): ReadonlyMap<string, Draft> =>
  new Map(typeof draft === 'object' && !Array.isArray(draft) ? Object.entries(draft) : []);

function show({ kind }: Field, value: unknown): string {
  return kind === 'string' && typeof value === 'string' ? value : JSON.stringify(value);
}

export function toDraft(field: Field, value: unknown): Draft {
  if (value === undefined) return undefined;
  if (field.kind === 'list') return Array.isArray(value) ? value.map((item) => toDraft(field.item, item)) : undefined;
  if (field.kind !== 'group') return show(field, value);
  const members = membersOf((value ?? undefined) as Draft);
  return Object.fromEntries(field.fields.map(([name, member]) => [name, toDraft(member, members.get(name))]));
}

function isBlank(draft: Draft): boolean {
  if (Array.isArray(draft)) return draft.length === 0;
  return typeof draft === 'object' ? Object.values(draft).every(isBlank) : !draft;
}

/** What is left blank is left out, and the server judges the rest. Text that is no number or no JSON goes to `issues`. */
export function toValue(field: Field, draft: Draft, issues: Issue[], path = ''): unknown {
  if (!field.required && isBlank(draft)) return undefined;
  if (field.kind === 'list') {
    const blank = field.item.kind === 'string' ? '' : null;
    return itemsOf(draft).map((item, index) => toValue(field.item, item, issues, pathTo(path, index)) ?? blank);
  }
  if (field.kind === 'group') {
    const members = membersOf(draft);
    const values = field.fields.map(([name, member]) => [
      name,
      toValue(member, members.get(name), issues, pathTo(path, name)),
    ]);
    return Object.fromEntries(values.filter(([, value]) => value !== undefined));
  }
  const text = textOf(field, draft);
  if (field.kind === 'string') return text || undefined;
  if (text.trim() === '') return undefined;
  if (field.kind === 'number') {
    if (Number.isFinite(Number(text))) return Number(text);
    return void issues.push({ field: path, message: 'This is not a number' });
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    return void issues.push({ field: path, message: `This is not JSON: ${(error as Error).message}` });
  }
}
