import type { Declaration } from '../declarations.js';
import { ANY, FLAG, GUARD_RULES, HOOK, OBJECT, OBJECTS, TEXT, TEXTS, type Rules } from './check-options.js';

const RUN: Rules = { ...GUARD_RULES, idempotencyKey: HOOK, resumable: FLAG };
const PUBLISHED: Rules = { ...RUN, name: TEXT, title: TEXT, description: TEXT, icons: OBJECTS, _meta: OBJECT };

export const SERVICE_RULES: Rules = { ...GUARD_RULES, prefix: TEXT, uriPrefix: TEXT, notifications: HOOK };

export const DECLARATION_RULES: Readonly<Record<Declaration['kind'], Rules>> = {
  tool: {
    ...PUBLISHED,
    input: ANY,
    output: ANY,
    readOnly: FLAG,
    annotations: OBJECT,
    mimeType: TEXT,
    task: ["true, false or 'required'", (value) => typeof value === 'boolean' || value === 'required'],
    view: TEXT,
  },
  resource: {
    ...PUBLISHED,
    mimeType: TEXT,
    annotations: OBJECT,
    output: ANY,
    cacheTtlMs: ['a whole number of milliseconds', (value) => Number.isSafeInteger(value) && (value as number) >= 0],
    list: HOOK,
  },
  prompt: { ...PUBLISHED, input: ANY },
  completion: { ...GUARD_RULES, prompt: TEXT, resource: TEXT, argument: TEXT },
  skill: {
    ...RUN,
    id: TEXT,
    name: TEXT,
    description: TEXT,
    tags: TEXTS,
    examples: TEXTS,
    input: ANY,
    output: ANY,
    readOnly: FLAG,
    artifact: TEXT,
    mimeType: TEXT,
    inputModes: TEXTS,
    outputModes: TEXTS,
    match: HOOK,
    extract: HOOK,
  },
};
