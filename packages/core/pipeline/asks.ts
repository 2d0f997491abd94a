import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClientCapabilities } from '@modelcontextprotocol/server';
import type { AskOptions, ClientInfo, InputRequest, VisitOptions } from '../context.js';
import { Refusal } from '../errors.js';
import type { JsonObject } from '../json.js';
import { ANSWER_FAULT, isYes, type ActiveRun, type Ask } from '../run.js';
import { compileInput, compileValue, describeIssues, type Schema } from '../schema/index.js';
import { LONGEST_TIMER_MS } from '../timers.js';
import type { Call } from './call.js';
import { formSchema } from './form.js';

const FORM_ATTEMPTS = 3;
const VISIT_POLL_MS = 500;
const DEFAULT_WAIT_MS = 24 * 60 * 60 * 1000;

/** The field that only an answer to each kind of request has. */
const ANSWER_FIELDS = { 'elicitation/create': 'action', 'sampling/createMessage': 'model', 'roots/list': 'roots' };

// A field that must be ticked, since some clients accept an empty form without showing it.
const CONFIRM_FORM: JsonObject = {
  type: 'object',
  properties: { confirm: { type: 'boolean', title: 'Confirm', default: false } },
  required: ['confirm'],
};

/** What the client would have to declare for this request, if it has not. */
function lackedCapability({ method, params }: InputRequest, has: ClientCapabilities): JsonObject | undefined {
  if (method === 'roots/list') return has.roots ? undefined : { roots: {} };
  if (method === 'sampling/createMessage') {
    if (params?.tools) return has.sampling?.tools ? undefined : { sampling: { tools: {} } };
    return has.sampling ? undefined : { sampling: {} };
  }
  if (params?.mode === 'url') return has.elicitation?.url ? undefined : { elicitation: { url: {} } };
  // A bare `elicitation: {}` means forms.
  return has.elicitation && (has.elicitation.form ?? !has.elicitation.url) ? undefined : { elicitation: { form: {} } };
}

/** The refusal for a client that cannot be asked this. */
export function cannotAsk(request: InputRequest, client: ClientInfo): Refusal | undefined {
  const requiredCapabilities = lackedCapability(request, client.capabilities);
  if (!requiredCapabilities) return undefined;
  const message = `This call has to ask the client, which has not declared the capability ${JSON.stringify(requiredCapabilities)}`;
  return new Refusal('cannot_ask', message, { requiredCapabilities });
}

function assertAskable(call: Call, request: InputRequest): void {
  const refusal = cannotAsk(request, call.exchange.client);
  if (refusal) throw refusal;
}

function answered(answer: JsonObject): JsonObject {
  const fault = answer[ANSWER_FAULT];
  if (typeof fault === 'string') throw new Refusal('unanswered', `The client could not answer: ${fault}`);
  return answer;
}

function assertMayWait(call: Call): void {
  call.assertLive();
  if (!call.running || call.handler.serves) {
    throw new Error('Only a tool, a prompt, a resource or a skill, or its middleware, can ask or wait');
  }
}

/** The call's run, made now if need be. */
export async function runOf(call: Call): Promise<ActiveRun> {
  assertMayWait(call);
  return (await call.open())!;
}

async function park<T>(
  call: Call,
  timeoutMs: number,
  expired: () => Refusal,
  wait: (run: ActiveRun, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  if (!(timeoutMs > 0 && timeoutMs <= LONGEST_TIMER_MS)) throw new RangeError('`timeout` must be from 1 ms to 24 days');
  assertMayWait(call);
  const { perCall, className } = call.handler.service;
  if (perCall && !perCall.mayPark) {
    throw new Error(
      `${className} is made for each call and would hold its resources while it waits. Allow that with \`mayPark: true\`.`,
    );
  }
  return call.park(timeoutMs, expired, async (signal) => wait(await runOf(call), signal));
}

const unanswered = (): Refusal => new Refusal('unanswered', 'The question was not answered in time');

export async function put(call: Call, ask: Ask, key: string | undefined): Promise<JsonObject> {
  const early = key === undefined ? undefined : call.takeEarlyAnswer(key);
  if (early && ANSWER_FIELDS[ask.request.method] in early) return early;
  assertAskable(call, ask.request);
  return answered(
    await park(call, call.host.askTimeoutMs, unanswered, (run, signal) => run.ask(key ?? ask.kind, ask, signal)),
  );
}

function elicit(kind: Ask['kind'], params: JsonObject): Ask {
  return { kind, request: { method: 'elicitation/create', params } };
}

export async function confirm(call: Call, message: string): Promise<boolean> {
  const note = (consent: Call['consent']): void => {
    if (call.consent !== 'given') call.consent = consent;
  };
  const ask = elicit('confirm', { mode: 'form', message, requestedSchema: CONFIRM_FORM });
  let confirmed = false;
  note('asked');
  try {
    confirmed = isYes(await put(call, ask, undefined));
    return confirmed;
  } finally {
    // A question that was still open when the call ended was not declined.
    if (!call.outcome) note(confirmed ? 'given' : 'withheld');
  }
}

export async function askForm(call: Call, message: string, schema: Schema, options?: AskOptions): Promise<unknown> {
  const codec = compileInput(schema);
  const requestedSchema = formSchema(codec.jsonSchema);
  let faults = '';
  for (let attempt = 0; attempt < FORM_ATTEMPTS; attempt++) {
    const text = faults ? `${message}\n\nThe last answer was not valid: ${faults}` : message;
    const { action, content } = await put(
      call,
      elicit('form', { mode: 'form', message: text, requestedSchema }),
      options?.key,
    );
    if (action !== 'accept') return undefined;
    const checked = await codec.parse(content ?? {});
    if (!checked.issues) return checked.value;
    faults = describeIssues(checked.issues);
  }
  throw new Refusal('invalid_arguments', `The answer was not valid: ${faults}`);
}

export async function visit(
  call: Call,
  url: string,
  message: string,
  { until, timeout }: VisitOptions,
): Promise<boolean> {
  if (!/^https?:$/.test(new URL(url).protocol)) throw new TypeError('ctx.visit takes an http or https URL');
  if ((await until()) === true) return true;
  const ask = elicit('visit', { mode: 'url', message, url });
  assertAskable(call, ask.request);

  return park(call, timeout ?? call.host.askTimeoutMs, unanswered, async (run, parked) => {
    const over = new AbortController();
    const signal = AbortSignal.any([parked, over.signal]);
    const done = (async (): Promise<true> => {
      do await sleep(VISIT_POLL_MS, undefined, { signal, ref: false });
      while ((await until()) !== true);
      return true;
    })();
    // Accepting is only consent to open the URL.
    const consent = run
      .ask('visit', ask, signal)
      .then(answered)
      .then(async ({ action }) => action === 'accept' && ((await until()) === true || done));
    // `until` may never answer.
    const stopped = once(signal, 'abort').then(() => Promise.reject(signal.reason as Error));
    return Promise.race([done, consent, stopped]).finally(() => over.abort());
  });
}

export function waitFor(call: Call, name: string, schema: Schema, timeout = DEFAULT_WAIT_MS): Promise<unknown> {
  const expired = (): Refusal => new Refusal('wait_timeout', `The wait for \`${name}\` timed out`);
  return park(call, timeout, expired, async (run, signal) => {
    const codec = compileValue(schema);
    for (;;) {
      const checked = await codec.parse(await run.nextSignal(name, signal));
      if (!checked.issues) return checked.value;
      const issues = describeIssues(checked.issues);
      call.host.logger.error(
        { ...call.logFields, signal: name, issues },
        'A signal did not fit its schema; the run waits for another',
      );
    }
  });
}
