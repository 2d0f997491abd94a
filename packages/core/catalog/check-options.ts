import { isRecord } from '../json.js';
import type { Complain } from '../problems.js';
import { LONGEST_TIMER_MS } from '../timers.js';

/** What an option must be, in words, and the test for it. `undefined` always passes. */
export type Rule = readonly [expected: string, test: (value: unknown) => boolean];
export type Rules = Readonly<Record<string, Rule>>;

// RFC 6749, section 3.3. A scope is written into a WWW-Authenticate header.
const SCOPE_TOKEN = /^[\x21\x23-\x5b\x5d-\x7e]+$/;

const isFunction = (value: unknown): boolean => typeof value === 'function';
const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) > 0;
const listOf = (test: (item: unknown) => boolean) => (value: unknown) => Array.isArray(value) && value.every(test);

export const ANY: Rule = ['anything', () => true];
export const TEXT: Rule = ['a string', (value) => typeof value === 'string'];
export const TEXTS: Rule = ['an array of strings', listOf(TEXT[1])];
export const FLAG: Rule = ['true or false', (value) => typeof value === 'boolean'];
export const HOOK: Rule = ['a function', isFunction];
export const OBJECT: Rule = ['an object', isRecord];
export const OBJECTS: Rule = ['an array of objects', listOf(isRecord)];
export const COUNT: Rule = ['a whole number above 0', isCount];
export const DURATION: Rule = [
  `a whole number of milliseconds from 1 to ${LONGEST_TIMER_MS}`,
  (value) => isCount(value) && value <= LONGEST_TIMER_MS,
];
export const SCOPES: Rule = [
  'an array of scope names with no spaces or quotes',
  listOf((scope) => typeof scope === 'string' && SCOPE_TOKEN.test(scope)),
];

export const GUARD_RULES: Rules = {
  scopes: SCOPES,
  visible: HOOK,
  authorize: HOOK,
  transports: TEXTS,
  middleware: ['an array of functions', listOf(isFunction)],
  timeoutMs: DURATION,
  rateLimit: [
    '{ requestsPerMinute, key? }, with a whole number above 0',
    (value) =>
      isRecord(value) && isCount(value.requestsPerMinute) && (value.key === undefined || isFunction(value.key)),
  ],
};

/** Reports each unknown or ill-typed option, since a misspelt guard would leave a handler open. */
export function checkOptions(options: unknown, rules: Rules, complain: Complain, parent = ''): boolean {
  if (!isRecord(options)) {
    complain('INVALID_OPTION', 'The options are not an object', 'Pass an object of options.');
    return false;
  }
  let valid = true;
  for (const [name, value] of Object.entries(options)) {
    const rule = Object.hasOwn(rules, name) ? rules[name] : undefined;
    if (rule && (value === undefined || rule[1](value))) continue;
    valid = false;
    if (rule) complain('INVALID_OPTION', `\`${parent}${name}\` has a value that it cannot take`, `Make it ${rule[0]}.`);
    else
      complain(
        'INVALID_OPTION',
        `There is no option \`${parent}${name}\``,
        `Use one of: ${Object.keys(rules).join(', ')}.`,
      );
  }
  return valid;
}
