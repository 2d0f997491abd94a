import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { FieldIssue } from './types.js';

const MAX_LISTED = 20;
const MAX_FIELD = 120;
const MAX_MESSAGE = 240;
// In a recursive union, the branches to compare multiply with each level.
const MAX_NESTED_UNIONS = 3;

/** `['lines', 2, 'amount']` as `lines[2].amount`. */
export function fieldName(path: StandardSchemaV1.Issue['path']): string {
  let name = '';
  for (const segment of path ?? []) {
    const key = typeof segment === 'object' ? segment.key : segment;
    if (typeof key === 'number') name += `[${key}]`;
    else name += name === '' ? String(key) : `.${String(key)}`;
  }
  return name;
}

export function fieldIssues(issues: readonly StandardSchemaV1.Issue[]): FieldIssue[] {
  return Array.from(issues, ({ path, message }) => ({ field: fieldName(path), message }));
}

/** All of `first`, and those of `second` that concern another field. */
export function withIssues(
  first: readonly StandardSchemaV1.Issue[],
  second: readonly StandardSchemaV1.Issue[],
): StandardSchemaV1.Issue[] {
  const named = new Set(first.map(({ path }) => fieldName(path)));
  return [...first, ...Array.from(second).filter(({ path }) => !named.has(fieldName(path)))];
}

/**
 * A union that fails says only that nothing matched. This puts the issues of its closest branch in that place.
 * `branchesOf` gives each branch's issues, with paths that start at the union.
 */
export function closestIssues<Issue extends StandardSchemaV1.Issue>(
  issues: readonly Issue[],
  branchesOf: (issue: Issue) => readonly (readonly Issue[])[],
  depth = MAX_NESTED_UNIONS,
): StandardSchemaV1.Issue[] {
  if (depth === 0) return [...issues];
  return issues.flatMap((issue): StandardSchemaV1.Issue[] => {
    const branches = branchesOf(issue).map((branch) => closestIssues(branch, branchesOf, depth - 1));
    const [closest] = branches
      .filter((branch) => branch.some(({ path }) => path?.length))
      .sort((a, b) => a.length - b.length);
    return closest?.map(({ path = [], message }) => ({ path: [...(issue.path ?? []), ...path], message })) ?? [issue];
  });
}

/** One line of bounded length that names each field, so that a model can mend its call. */
export function describeIssues(issues: readonly FieldIssue[]): string {
  const listed = issues
    .slice(0, MAX_LISTED)
    .map(({ field, message }) => (field === '' ? '' : `${clip(field, MAX_FIELD)}: `) + clip(message, MAX_MESSAGE));
  if (issues.length > MAX_LISTED) listed.push(`and ${issues.length - MAX_LISTED} more`);
  return listed.join('; ');
}

function clip(text: string, limit: number): string {
  const short = text.length > limit ? `${text.slice(0, limit)}…` : text;
  return short.replace(/[\p{Cc}\p{Cs}\u2028\u2029]+/gu, ' ');
}
