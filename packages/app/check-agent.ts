import {
  checkOptions,
  COUNT,
  DURATION,
  FLAG,
  HOOK,
  TEXT,
  TEXTS,
  type Rule,
  type Rules,
} from '../core/catalog/check-options.js';
import { isRecord } from '../core/json.js';
import type { Complain } from '../core/problems.js';
import type { AppOptions } from './options.js';

const hasTexts = (value: unknown, ...names: string[]): value is Record<string, unknown> =>
  isRecord(value) && names.every((name) => typeof value[name] === 'string' && value[name] !== '');

const SIGNING_KEY: Rule = [
  '{ key, alg, kid }, with a private KeyObject, CryptoKey or JWK',
  (value) => hasTexts(value, 'alg', 'kid') && isRecord(value.key) && (value.key.type === 'private' || 'd' in value.key),
];

export const AGENT_RULES: Rules = {
  name: TEXT,
  version: TEXT,
  description: TEXT,
  publicUrl: TEXT,
  provider: ['{ organization, url }', (value) => hasTexts(value, 'organization', 'url')],
  strictCard: FLAG,
  signingKey: SIGNING_KEY,
};

export const A2A_RULES: Rules = {
  deduplicate: FLAG,
  route: HOOK,
  sendWaitMs: DURATION,
  push: ['false, or an object of options', (value) => value === false || isRecord(value)],
};

const PUSH_RULES: Rules = {
  allowedHosts: TEXTS,
  maxAttempts: COUNT,
  retryMs: DURATION,
  timeoutMs: DURATION,
  lookup: HOOK,
};

export function checkPush(options: AppOptions | undefined, complain: Complain): void {
  if (isRecord(options?.a2a?.push)) checkOptions(options.a2a.push, PUSH_RULES, complain, 'a2a.push.');
}
