import { checkGateOptions } from '../auth/index.js';
import type { Catalog } from '../core/catalog/catalog.js';
import {
  ANY,
  checkOptions,
  COUNT,
  DURATION,
  FLAG,
  GUARD_RULES,
  HOOK,
  OBJECT,
  OBJECTS,
  SCOPES,
  TEXT,
} from '../core/catalog/check-options.js';
import type { Rule, Rules } from '../core/catalog/check-options.js';
import type { Handler } from '../core/catalog/handler.js';
import { isRecord } from '../core/json.js';
import { complainTo, type Problem } from '../core/problems.js';
import { locate } from '../store/location.js';
import { A2A_RULES, AGENT_RULES, checkPush } from './check-agent.js';
import { DEFAULT_LIMITS, DEFAULT_RUNS, type AppOptions } from './options.js';

const APP = { className: 'createApp' };
const LOG_METHODS = ['debug', 'info', 'warn', 'error'];

const each = (defaults: object, rule: Rule): Rules =>
  Object.fromEntries(Object.keys(defaults).map((name) => [name, rule]));
const WEB_URL: Rule = [
  'an http or https URL',
  (value) => typeof value === 'string' && /^https?:$/.test(URL.parse(value)?.protocol ?? ''),
];

const CHECKS: Rule = [
  'an object that gives a function for each name',
  (value) => isRecord(value) && Object.values(value).every(HOOK[1]),
];

export const APP_RULES: Rules = {
  ...GUARD_RULES,
  name: TEXT,
  version: TEXT,
  description: TEXT,
  title: TEXT,
  homepage: WEB_URL,
  icons: OBJECTS,
  contacts: OBJECTS,
  namespace: TEXT,
  instructions: TEXT,
  services: ['an array of service instances', Array.isArray],
  basePath: ["a path such as '/billing'", (value) => typeof value === 'string' && /^(\/[\w.~-]+)*\/?$/.test(value)],
  // These six are judged by `checkGateOptions`.
  auth: ANY,
  publicUrl: ANY,
  allowedHosts: ANY,
  allowedOrigins: ANY,
  trustProxy: ANY,
  failedSignInsPerMinute: ANY,
  impliedScopes: [
    'an object that gives an array of scopes for each scope',
    (value) => isRecord(value) && Object.values(value).every(SCOPES[1]),
  ],
  limits: OBJECT,
  runs: OBJECT,
  agent: OBJECT,
  a2a: OBJECT,
  store: ANY,
  redis: TEXT,
  health: ['false, or an object', (value) => value === false || isRecord(value)],
  mapError: HOOK,
  audit: HOOK,
  onListen: HOOK,
  logger: [
    `false, or an object with the methods ${LOG_METHODS.join(', ')}`,
    (value) =>
      value === false || (isRecord(value) && LOG_METHODS.every((method) => typeof value[method] === 'function')),
  ],
};

const NESTED_RULES: Readonly<Record<string, Rules>> = {
  health: { live: CHECKS, ready: CHECKS, requireStore: FLAG, timeoutMs: DURATION },
  agent: AGENT_RULES,
  a2a: A2A_RULES,
  limits: each(DEFAULT_LIMITS, COUNT),
  runs: { ...each(DEFAULT_RUNS, DURATION), retentionMs: COUNT },
};

export function checkAppOptions(options: AppOptions): Problem[] {
  const problems: Problem[] = [];
  const complain = complainTo(problems, APP);
  checkOptions(options, APP_RULES, complain);
  for (const [name, value] of Object.entries(options ?? {})) {
    if (Object.hasOwn(NESTED_RULES, name) && isRecord(value))
      checkOptions(value, NESTED_RULES[name]!, complain, `${name}.`);
  }
  checkPush(options, complain);
  checkGateOptions({ ...options, agentUrl: options?.agent?.publicUrl }, complain);
  for (const name of ['name', 'version', 'description', 'services'] as const) {
    if (!options?.[name]) complain('INVALID_OPTION', `\`${name}\` is missing`, `Add \`${name}\`.`);
  }
  return problems;
}

export function namesStore({ store }: AppOptions): boolean {
  return typeof store === 'string' ? store.trim() !== '' : !!store;
}

/** The first handler that is known to keep runs. One that only asks is not known until it does. */
export function handlerNeedingStore(catalog: Catalog): Handler | undefined {
  return [...catalog.handlers.values()].find(
    ({ task, skill, idempotencyKey, resumable }) => task || skill || idempotencyKey || resumable,
  );
}

export function checkStore(options: AppOptions, catalog: Catalog, problems: Problem[]): void {
  const needing = handlerNeedingStore(catalog);
  if (!needing && !namesStore(options)) return;
  try {
    locate(options.store, options.name);
  } catch (error) {
    const { message } = error as Error;
    if (needing && !namesStore(options))
      complainTo(problems, needing.info)('STORE_REQUIRED', 'It keeps runs, and no `store` is named', message);
    else complainTo(problems, APP)('INVALID_OPTION', '`store` has a value that it cannot take', message);
  }
}
