import {
  CLIENT_CAPABILITIES_META_KEY,
  isInputRequiredResult,
  UrlElicitationRequiredError,
} from '@modelcontextprotocol/client';
import type { RequestOptions } from '@modelcontextprotocol/client';
import { TASKS_EXTENSION_ID } from '@modelcontextprotocol/client/ext/tasks';
import { LONGEST_TIMER_MS } from '../../core/timers.js';
import { hasCode, RemoteError } from '../errors.js';
import { abortable, Deadline, sleep } from '../waiting.js';
import { answerAll } from './answers.js';
import type { Handlers } from './answers.js';
import type { Asker } from './ask-router.js';
import type { Connection } from './connection.js';
import { capabilitiesFor } from './link.js';
import type { Link } from './link.js';
import { DEFAULT_TIMEOUT_MS } from './options.js';
import type { CallOptions } from './options.js';

const MAX_ROUNDS = 100;
const ROUND_PAUSE_MS = 250;

interface RequestKind {
  /** Whether it does no harm if it runs twice. */
  readonly repeatable: boolean;
  /** Set if a 2025 server may ask something while it runs. */
  readonly asker?: Pick<Asker, 'topic' | 'quiet' | 'taskId'>;
}

export function handlersOf({ settings }: Connection, options: CallOptions): Handlers {
  return { onElicit: (options.onElicit ?? settings.onElicit) || undefined, onSample: settings.onSample };
}

function refuseAsk(): never {
  throw new Error('The user of this call cannot be asked');
}

/** Sends one request. It is sent once more if the server never read it, or if it was cut off and is repeatable. */
export async function request<T>(
  connection: Connection,
  { repeatable, asker }: RequestKind,
  options: CallOptions,
  send: (link: Link, options: RequestOptions) => Promise<T>,
): Promise<T> {
  const { timeoutMs = connection.settings.timeoutMs ?? DEFAULT_TIMEOUT_MS, onProgress, user } = options;
  const onElicit = options.onElicit === false ? refuseAsk : options.onElicit;
  let sent = false;
  let cutOff: RemoteError | undefined;
  const late = (): Error =>
    new RemoteError('timeout', `${connection.target.label} did not answer within ${timeoutMs} ms`, {
      mayHaveRun: sent,
    });
  const deadline = new Deadline(timeoutMs, late, options.signal);
  const { signal } = deadline;
  const sendOn = (link: Link): Promise<T> => {
    sent = true;
    const onprogress: RequestOptions['onprogress'] =
      onProgress &&
      ((progress) => {
        deadline.touch();
        onProgress(progress);
      });
    return send(link, { signal, timeout: LONGEST_TIMER_MS, onprogress });
  };

  try {
    for (let isFirst = true; ; isFirst = false) {
      const link = connection.current ?? (await abortable(connection.link(), signal));
      try {
        return await link.use(() =>
          asker && !link.isModern
            ? link.asks.during({ ...asker, onElicit, user, deadline }, () => sendOn(link))
            : sendOn(link),
        );
      } catch (thrown) {
        signal.throwIfAborted();
        // A call that waited for its turn finds the link closed, and was not sent.
        const unsent = link.lost && thrown instanceof Error && thrown.message === 'Not connected';
        const expired = link.hasExpired(thrown);
        const error = unsent ? new RemoteError('unreachable', link.lost?.message ?? '') : link.explain(thrown);
        if (expired || hasCode(error, 'unreachable')) link.retire(error as Error);
        if (hasCode(error, 'interrupted')) cutOff = error as RemoteError;
        if (!isFirst || !(expired || unsent || (cutOff && repeatable))) throw error;
      }
    }
  } catch (error) {
    throw cutOff && error instanceof RemoteError && !error.mayHaveRun ? cutOff : error;
  } finally {
    deadline.end();
  }
}

/** Sends a request, and again with the answers for as long as the server replies with questions. */
export async function converse<T>(
  connection: Connection,
  kind: RequestKind & { readonly acceptsTask?: boolean },
  options: CallOptions,
  send: (link: Link, params: object, options: RequestOptions) => Promise<T>,
): Promise<T> {
  const handlers = handlersOf(connection, options);
  // In 2026 each request says for itself what it can take.
  const _meta = {
    [CLIENT_CAPABILITIES_META_KEY]: {
      ...capabilitiesFor(handlers.onElicit !== undefined, handlers.onSample !== undefined),
      ...(kind.acceptsTask && { extensions: { [TASKS_EXTENSION_ID]: {} } }),
    },
  };
  let answers = {};
  for (let round = 0; round < MAX_ROUNDS; round++) {
    let result: T;
    try {
      result = await request(connection, kind, options, (link, sdkOptions) =>
        send(link, link.isModern ? { ...answers, _meta } : {}, { ...sdkOptions, allowInputRequired: true }),
      );
    } catch (error) {
      if (round > 0 && error instanceof RemoteError) error.mayHaveRun = true;
      if (round === 0 && (await visitsUrls(error, handlers, options.signal))) continue;
      throw error;
    }
    if (!isInputRequiredResult(result)) return result;
    const { inputRequests = {}, requestState } = result;
    const asks = Object.keys(inputRequests).length > 0;
    if (!asks) await sleep(ROUND_PAUSE_MS, options.signal);
    answers = {
      ...(asks && { inputResponses: await answerAll(inputRequests, handlers, options.signal) }),
      ...(requestState !== undefined && { requestState }),
    };
  }
  const message = `${connection.target.label} still wanted input after ${MAX_ROUNDS} rounds`;
  throw new RemoteError('invalid_response', message, { mayHaveRun: true });
}

/** A 2025 server may turn a request away until the user has been to some URLs. */
async function visitsUrls(error: unknown, handlers: Handlers, signal: AbortSignal | undefined): Promise<boolean> {
  if (!(error instanceof UrlElicitationRequiredError) || !handlers.onElicit) return false;
  const asks = error.elicitations.map((params, index) => [index, { method: 'elicitation/create', params }]);
  const answers = await answerAll(Object.fromEntries(asks), handlers, signal);
  return Object.values(answers).every((answer) => 'action' in answer && answer.action === 'accept');
}
