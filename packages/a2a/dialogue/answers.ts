import { isRecord, type JsonObject } from '../../core/json.js';
import type { SkillMessageJson } from '../../core/skill.js';
import { fieldsOf, soleField } from '../questions.js';
import type { Question } from '../task.js';
import { plain, saysStop, valueIn, yesOrNo } from './words.js';

/** As an MCP client would answer. */
export type Answer = { action: 'accept'; content?: JsonObject } | { action: 'decline' };

const DECLINE: Answer = { action: 'decline' };

/** A client that can send only text may write its data as JSON. */
export function dataIn({ text, data }: SkillMessageJson): JsonObject {
  if (Object.keys(data).length > 0 || !text.trimStart().startsWith('{')) return data;
  try {
    const parsed: unknown = JSON.parse(text);
    return isRecord(parsed) ? (parsed as JsonObject) : data;
  } catch {
    return data;
  }
}

export function declines(message: SkillMessageJson): boolean {
  const { action } = dataIn(message);
  return action === 'decline' || action === 'cancel' || yesOrNo(message.text) === false;
}

function confirmation(message: SkillMessageJson, code: string): boolean | undefined {
  const data = dataIn(message);
  const words = plain(message.text);
  const suffix = ` ${plain(code)}`;
  const said = yesOrNo(words.endsWith(suffix) ? words.slice(0, -suffix.length) : words);
  if (data.code !== undefined && data.code !== code) return undefined;
  if (data.action === 'decline' || data.action === 'cancel') return data.confirm === true ? undefined : false;
  if (data.confirm === undefined) {
    // A yes that comes with other data may be a yes to something else.
    return said && Object.keys(data).some((name) => name !== 'code') ? undefined : said;
  }
  return typeof data.confirm === 'boolean' && said !== !data.confirm ? data.confirm : undefined;
}

function form(message: SkillMessageJson, schema: JsonObject): Answer | undefined {
  const fields = fieldsOf(schema);
  const data = dataIn(message);
  if (Object.keys(data).some((name) => Object.hasOwn(fields, name))) return { action: 'accept', content: data };
  if (Object.keys(data).length > 0) return declines(message) ? DECLINE : undefined;
  const name = soleField(schema);
  const value = name === undefined ? undefined : valueIn(message.text, fields[name] ?? {});
  if (value !== undefined) return { action: 'accept', content: { [name!]: value } };
  return saysStop(message.text) || declines(message) ? DECLINE : undefined;
}

/** What a message says to a question, or `undefined` if that is in any doubt. */
export function answerIn(message: SkillMessageJson, question: Question): Answer | undefined {
  if (question.kind === 'form') return form(message, question.schema);
  if (question.kind !== 'confirm') {
    if (declines(message)) return DECLINE;
    return message.data.action === 'accept' ? { action: 'accept' } : undefined;
  }
  const confirm = confirmation(message, question.code);
  if (confirm === undefined) return undefined;
  return confirm ? { action: 'accept', content: { confirm } } : DECLINE;
}
