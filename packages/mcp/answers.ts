import { isSpecType } from '@modelcontextprotocol/server';
import { Refusal } from '../core/errors.js';
import { isRecord, type JsonObject } from '../core/json.js';
import type { Answers, Ask, RunView } from '../core/run.js';
import { checked } from './protocol.js';

const RESULT_TYPES = {
  'elicitation/create': 'ElicitResult',
  'sampling/createMessage': 'CreateMessageResultWithTools',
  'roots/list': 'ListRootsResult',
} as const;

export function checkedAnswer({ request }: Ask, answer: unknown, what: string): JsonObject {
  return checked(RESULT_TYPES[request.method], answer, what) as JsonObject;
}

function entriesOf(inputResponses: unknown): [string, unknown][] {
  if (inputResponses === undefined) return [];
  if (isRecord(inputResponses)) return Object.entries(inputResponses);
  throw new Refusal('invalid_arguments', 'Invalid inputResponses: expected an object');
}

/** The `inputResponses` that a run is waiting for. The spec has the others ignored. */
export function awaitedAnswers({ asks }: RunView, inputResponses: unknown): Answers {
  const awaited = entriesOf(inputResponses).filter(([key]) => Object.hasOwn(asks, key));
  return Object.fromEntries(
    awaited.map(([key, answer]) => [key, checkedAnswer(asks[key]!, answer, `inputResponses.${key}`)]),
  );
}

/** The `inputResponses` of a first request. No question is known yet, so each is checked by what it looks like. */
export function earlyAnswers(inputResponses: unknown): Answers {
  return Object.fromEntries(
    entriesOf(inputResponses).flatMap(([key, answer]) => {
      const has = (field: string): boolean => isRecord(answer) && field in answer;
      const type = has('roots') ? 'ListRootsResult' : has('model') ? 'CreateMessageResultWithTools' : 'ElicitResult';
      return isSpecType[type](answer) ? [[key, answer as JsonObject]] : [];
    }),
  );
}

export function inputRequestsOf({ asks }: RunView): JsonObject {
  return Object.fromEntries(Object.entries(asks).map(([key, { request }]) => [key, request]));
}
