// What to send for each MCP method, and what the model says of it.
import { ROWS, type Rights, type Subject } from './model.js';

export type Era = 'legacy' | 'modern';

/** A call that the starter made before, on the row `acme`. It waits for its confirmation, unless it is `keyed`. */
export type Start = 'task' | 'round' | 'keyed';

export interface Started {
  readonly id: string;
  readonly requestState?: string;
  /** The key of its question. */
  readonly ask: string;
}

interface Base {
  readonly method: string;
  readonly variant?: string;
  /** Default: both. */
  readonly era?: Era;
  readonly after?: Start;
}

/** A request that names one subject's handler or run. */
export interface AimedCase extends Base {
  params(subject: Subject, started: Started): object;
  verdict(rights: Rights, subject: Subject): string;
  /** The handler that starts if the verdict is `ok`. */
  readonly runs?: (rights: Rights) => string | undefined;
  /** The client declares the tasks extension. */
  readonly tasks?: true;
  /** What an allowed answer holds, and what it should. */
  readonly shows?: readonly [(result: any) => unknown, (rights: Rights, subject: Subject) => unknown];
  /** The starter's task is no longer waiting afterwards if the verdict is `ok`, and is untouched otherwise. */
  readonly ends?: true;
}

/** A request that names nothing. */
export interface WholeCase extends Base {
  readonly whole: object;
  /** The entries of the result, and each subject's part in them. */
  readonly lists?: readonly [
    (result: any) => string[],
    (rights: Rights, subject: Subject, started: Started) => string[],
  ];
}

export const YES = { action: 'accept', content: { confirm: true } };
export const ACME = { row: 'acme' };
export const KEYED = { 'placard/idempotencyKey': 'the-one-key-of-every-caller' };
export const uriOf = ({ id }: Subject, row: string): string => `office://${id}rows/${row}`;
export const HELLO = {
  protocolVersion: '2025-11-25',
  capabilities: { elicitation: { form: {} } },
  clientInfo: { name: 'policy', version: '1' },
};

const onAcme = (rights: Rights, subject: Subject) => rights.use(subject, 'acme');
const onNoRow = (rights: Rights, subject: Subject) => rights.use(subject);
const onRun = (rights: Rights, subject: Subject) => rights.useRun(subject);
/** A mistake in a request is told only to a caller who may know of the handler and has its scopes. */
const mistake = (rights: Rights, subject: Subject) =>
  rights.screen(subject) === 'ok' ? 'invalid_arguments' : rights.screen(subject);
const tool = (name: string, more?: object) => (subject: Subject) => ({
  name: subject.id + name,
  arguments: ACME,
  ...more,
});
const task = (_subject: Subject, { id }: Started) => ({ taskId: id });
const named = (field: string, key: string, of: (subject: Subject) => string[]): WholeCase['lists'] => [
  (result) => result[field].map((entry: any) => entry[key]),
  (rights, subject) => (rights.lists(subject) ? of(subject) : []),
];
const completion = (ref: (subject: Subject) => object, name: string) => (subject: Subject) => ({
  ref: ref(subject),
  argument: { name, value: '' },
});
const promptRef = ({ id }: Subject) => ({ type: 'ref/prompt', name: `${id}draft` });
const templateRef = (subject: Subject) => ({ type: 'ref/resource', uri: uriOf(subject, '{row}') });

export const WHOLE_CASES: readonly WholeCase[] = [
  { method: 'initialize', era: 'legacy', whole: HELLO },
  { method: 'ping', era: 'legacy', whole: {} },
  { method: 'server/discover', era: 'modern', whole: {} },
  { method: 'logging/setLevel', era: 'legacy', whole: { level: 'error' } },
  { method: 'tools/list', whole: {}, lists: named('tools', 'name', ({ id }) => [`${id}plain`, `${id}work`]) },
  { method: 'prompts/list', whole: {}, lists: named('prompts', 'name', ({ id }) => [`${id}draft`]) },
  {
    method: 'resources/templates/list',
    whole: {},
    lists: named('resourceTemplates', 'uriTemplate', (subject) => [uriOf(subject, '{row}')]),
  },
  {
    method: 'resources/list',
    whole: {},
    lists: [
      (result) => result.resources.map(({ uri }: any) => uri),
      (rights, subject) => [
        ...(rights.lists(subject) ? [`office://${subject.id}fixed`] : []),
        ...ROWS.filter((row) => rights.use(subject, row) === 'ok').map((row) => uriOf(subject, row)),
      ],
    ],
  },
  {
    method: 'tasks/list',
    era: 'legacy',
    after: 'task',
    whole: {},
    lists: [
      (result) => result.tasks.map(({ taskId }: any) => taskId),
      (rights, subject, { id }) => (rights.person.via !== 'anonymous' && rights.useRun(subject) === 'ok' ? [id] : []),
    ],
  },
];

export const AIMED_CASES: readonly AimedCase[] = [
  { method: 'tools/call', params: tool('plain'), verdict: onAcme, runs: () => 'plain' },
  { method: 'tools/call', variant: 'with bad arguments', params: tool('plain', { arguments: {} }), verdict: mistake },
  {
    method: 'tools/call',
    variant: 'as a task',
    tasks: true,
    params: tool('work', { task: {} }),
    verdict: onAcme,
    runs: () => 'work',
  },
  {
    method: 'tools/call',
    variant: 'as a task that it cannot be',
    era: 'legacy',
    params: tool('plain', { task: {} }),
    verdict: mistake,
  },
  {
    method: 'tools/call',
    variant: 'with answers that are no object',
    era: 'modern',
    params: tool('plain', { inputResponses: 5 }),
    verdict: mistake,
  },
  {
    method: 'tools/call',
    variant: 'that repeats a key',
    after: 'keyed',
    params: tool('plain', { _meta: KEYED }),
    verdict: onAcme,
    runs: ({ ownsRuns }) => (ownsRuns ? undefined : 'plain'),
  },
  {
    method: 'tools/call',
    variant: 'in a later round',
    era: 'modern',
    after: 'round',
    params: (subject, { requestState, ask }) => tool('work', { requestState, inputResponses: { [ask]: YES } })(subject),
    verdict: (rights, subject) =>
      rights.useRun(subject) === 'not_found' ? mistake(rights, subject) : rights.useRun(subject),
    runs: () => 'confirmed',
  },
  { method: 'prompts/get', params: tool('draft'), verdict: onAcme, runs: () => 'draft' },
  {
    method: 'resources/read',
    params: ({ id }) => ({ uri: `office://${id}fixed` }),
    verdict: onNoRow,
    runs: () => 'fixed',
  },
  {
    method: 'resources/read',
    variant: 'of a template',
    params: (subject) => ({ uri: uriOf(subject, 'acme') }),
    verdict: onAcme,
    runs: () => 'row',
  },
  {
    method: 'resources/read',
    variant: 'with a bad value',
    params: (subject) => ({ uri: uriOf(subject, '%zz') }),
    verdict: mistake,
  },
  ...[promptRef, templateRef].map((ref): AimedCase => ({
    method: 'completion/complete',
    variant: ref.name,
    params: completion(ref, 'row'),
    verdict: onNoRow,
    runs: () => 'completion',
    shows: [
      ({ completion: { values, total } }) => [values, total],
      (rights, subject) => [rights.rows(subject), rights.rows(subject).length],
    ],
  })),
  {
    method: 'completion/complete',
    variant: 'of an unknown argument',
    params: completion(promptRef, 'other'),
    verdict: (rights, subject) => rights.screen(subject),
  },
  { method: 'tasks/get', after: 'task', tasks: true, params: task, verdict: onRun },
  { method: 'tasks/result', era: 'legacy', after: 'task', params: task, verdict: onRun },
  {
    method: 'subscriptions/listen',
    variant: 'to a task',
    era: 'modern',
    after: 'task',
    tasks: true,
    params: (_subject, { id }) => ({ notifications: { taskIds: [id] } }),
    verdict: onRun,
  },
  { method: 'tasks/cancel', after: 'task', tasks: true, params: task, verdict: onRun, ends: true },
  {
    method: 'tasks/update',
    era: 'modern',
    after: 'task',
    tasks: true,
    params: (_subject, { id, ask }) => ({ taskId: id, inputResponses: { [ask]: YES } }),
    verdict: onRun,
    runs: () => 'confirmed',
    ends: true,
  },
  {
    method: 'resources/unsubscribe',
    era: 'legacy',
    params: (subject) => ({ uri: uriOf(subject, 'acme') }),
    verdict: ({ isTurnedAway }) => (isTurnedAway ? 'unauthenticated' : 'ok'),
  },
  // These stay open, for the events that follow.
  {
    method: 'resources/subscribe',
    era: 'legacy',
    params: (subject) => ({ uri: uriOf(subject, 'acme') }),
    verdict: onAcme,
  },
  {
    method: 'subscriptions/listen',
    era: 'modern',
    params: (subject) => ({
      notifications: { resourceSubscriptions: [uriOf(subject, 'acme')], toolsListChanged: true },
    }),
    verdict: onAcme,
  },
];
