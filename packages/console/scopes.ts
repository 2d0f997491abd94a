import type { Runtime } from '../app/runtime.js';

/** Every scope that a handler or `impliedScopes` names: what a developer calls with, unless they choose. */
export function namedScopes({ catalog, options }: Pick<Runtime, 'catalog' | 'options'>): string[] {
  const handlers = [...catalog().handlers.values()].flatMap((each) => [each, ...(each.completions?.values() ?? [])]);
  const scopes = [...handlers.flatMap(({ policy }) => policy.scopes), ...Object.keys(options.impliedScopes ?? {})];
  return [...new Set(scopes)].sort();
}
