import type { ElicitRequestFormParams, ElicitResult } from '@modelcontextprotocol/client';
import type { ElicitHandler } from '../../client/index.js';
import { parseJson } from '../json-input.js';
import { say } from '../report.js';
import { canPrompt, prompt } from '../terminal.js';
import { objectIn, valueFor } from './arguments.js';

export interface AnswerFlags {
  yes?: boolean;
  answer?: string[];
}

type Form = ElicitRequestFormParams['requestedSchema'];

const accept = (content: object): ElicitResult => ({ action: 'accept', content: content as ElicitResult['content'] });

/** The content that says yes, if the form asks for nothing else. */
function consentTo({ properties }: Form): object | undefined {
  const [first, ...others] = Object.keys(properties);
  if (first === undefined) return {};
  return first === 'confirm' && others.length === 0 && properties.confirm?.type === 'boolean'
    ? { confirm: true }
    : undefined;
}

async function agrees(question: string, signal: AbortSignal): Promise<boolean> {
  return /^y(es)?$/i.test(await prompt(`${question} [y/N] `, signal));
}

async function fillIn(form: Form, signal: AbortSignal): Promise<ElicitResult> {
  const content = new Map<string, unknown>();
  for (const [name, field] of Object.entries(form.properties)) {
    const label = `  ${field.title ?? name}${field.description ? ` (${field.description})` : ''}`;
    const choices = 'enum' in field ? field.enum : 'oneOf' in field ? field.oneOf.map((one) => one.const) : undefined;
    const hint = choices?.join('|') ?? { boolean: 'true|false', array: 'a JSON array' }[field.type as string];
    const isNeeded = form.required?.includes(name) && field.default === undefined;
    let text: string;
    do text = await prompt(`${label}${hint ? ` [${hint}]` : ''}: `, signal);
    while (text === '' && isNeeded);
    if (text !== '') content.set(name, valueFor(form, name, text));
  }
  return accept(Object.fromEntries(content));
}

/** Answers from the flags, or else from the terminal. With neither, the question is cancelled, never accepted. */
export function answerer({ yes, answer = [] }: AnswerFlags): ElicitHandler {
  const answers = answer.map((text) => objectIn(parseJson(text, '--answer'), '--answer'));
  return async (request, signal) => {
    say(request.mode === 'url' ? `${request.message}\n${request.url}` : request.message);
    const consent = request.mode === 'url' ? {} : consentTo(request.requestedSchema);
    const agreed = request.mode === 'url' ? { action: 'accept' as const } : accept(consent ?? {});
    if (consent && yes) return agreed;
    if (!consent && answers.length > 0) return accept(answers.shift()!);
    if (!canPrompt()) {
      say(`Nobody can answer here. Give ${consent ? '--yes' : '--answer'}, or run this on a terminal.`);
      return { action: 'cancel' };
    }
    if (request.mode !== 'url' && !consent) return fillIn(request.requestedSchema, signal);
    return (await agrees('Go on?', signal)) ? agreed : { action: 'decline' };
  };
}
