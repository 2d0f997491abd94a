import type { Part } from '@a2a-js/sdk';
import { isRecord, type JsonObject } from '../core/json.js';
import type { RunView } from '../core/run.js';
import { dataPart, textPart } from './parts.js';
import type { Dialect, Question } from './task.js';

const HANGUL = /\p{Script=Hangul}/u;

/** A run's first question that an A2A caller can answer. The others take their turns after it. */
export function questionOfRun({ asks }: Pick<RunView, 'asks'>): Question | undefined {
  for (const [key, { kind, request }] of Object.entries(asks)) {
    const { message, url, requestedSchema } = request.params ?? {};
    const text = typeof message === 'string' ? message : '';
    if (kind === 'confirm') return { kind, key, text, code: /\d+$/.exec(key)?.[0] ?? '1' };
    if (kind === 'visit') return { kind, key, text, url: url as string };
    if (kind === 'form') return { kind, key, text, schema: isRecord(requestedSchema) ? requestedSchema : {} };
  }
  return undefined;
}

export function fieldsOf({ properties }: JsonObject): Readonly<Record<string, JsonObject>> {
  return (isRecord(properties) ? properties : {}) as Record<string, JsonObject>;
}

export function requiredOf({ required }: JsonObject): readonly string[] {
  return Array.isArray(required) ? (required as string[]) : [];
}

/** The one field that a text can answer, if the form has such a field. */
export function soleField(schema: JsonObject): string | undefined {
  const names = Object.keys(fieldsOf(schema));
  const candidates = names.length === 1 ? names : requiredOf(schema);
  return candidates.length === 1 ? candidates[0] : undefined;
}

function howToAnswer(question: Question, dialect: Dialect, again: boolean): string {
  switch (question.kind) {
    case 'confirm': {
      // In 0.1 a second plain yes could not be told from a retry of the first.
      const code = dialect === '0.1' ? ` ${question.code}` : '';
      return HANGUL.test(question.text)
        ? `"네${code}" 또는 "아니요${code}"라고 답해 주세요.`
        : `Reply "yes${code}" or "no${code}".`;
    }
    case 'choice':
      return question.skills.map(({ id, name, description }) => `- ${id} (${name}): ${description}`).join('\n');
    case 'form': {
      const asData = `Reply with a data part that has: ${Object.keys(fieldsOf(question.schema)).join(', ')}.`;
      if (again) return `${asData} Or reply "cancel".`;
      return soleField(question.schema) ? '' : asData;
    }
    case 'visit':
      return question.url;
    default:
      return '';
  }
}

/** A question in words, and as data for a caller that is a program. */
export function questionParts(question: Question, dialect: Dialect, again: boolean): Part[] {
  const { key: _key, text, ...facts } = question;
  const lines = [again && 'That answer was not clear.', text, howToAnswer(question, dialect, again)];
  return [textPart(lines.filter(Boolean).join('\n')), dataPart({ question: facts })];
}
