// Clients that retry until they have an answer, and the audit of what they were told against what was done.
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { YES } from '../support/clients.js';
import { STEPS, type Effect } from './bank.js';
import { clerkAt, signedIn } from './clerks.js';

const REQUEST_MS = 3000;
const RETRY_MS = 100;
const KINDS = [
  { tool: 'refund', task: false, confirm: false },
  { tool: 'refund', task: false, confirm: true },
  { tool: 'refund', task: true, confirm: false },
  { tool: 'payout', task: true, confirm: false },
];

/** The receipts of a result, or the code of an error. */
type Answer = string[] | string;

export interface Order {
  readonly name: string;
  readonly clerk: number;
  readonly kind: (typeof KINDS)[number];
  readonly ms: number;
  taskId?: string;
  answer?: Answer;
  /** What the same question was answered once everything was over. */
  later?: Answer;
  retries: number;
}

/** Numbers below `limit`, the same for the same seed. */
export function seeded(seed: string): (limit: number) => number {
  let count = 0;
  return (limit) => createHash('sha256').update(`${seed}:${count++}`).digest().readUInt32BE() % limit;
}

export function newOrder(name: string, random: (limit: number) => number): Order {
  return { name, clerk: random(1000), kind: KINDS[random(KINDS.length)]!, ms: random(25), retries: 0 };
}

function answerOf(result: any, error: any): Answer {
  return result?.structuredContent?.receipts ?? (error?.data ?? result?._meta?.['placard/error'])?.code ?? 'unreadable';
}

/** One try. It gives `undefined` if there is no answer yet, and rejects if the request failed. */
async function attempt(url: string, order: Order): Promise<Answer | undefined> {
  const { name, ms, kind, taskId } = order;
  const clerk = clerkAt(url, { headers: signedIn(order.clerk), signal: AbortSignal.timeout(REQUEST_MS) });
  const params = { name: kind.tool, arguments: { name, ms, confirm: kind.confirm } };
  let reply = await (taskId
    ? clerk.send('tasks/get', { taskId })
    : kind.task
      ? clerk.send('tools/call', params)
      : clerk.call(params.name, params.arguments));
  if (reply.result?.resultType === 'input_required') {
    const { requestState } = reply.result;
    reply = await clerk.call(params.name, params.arguments, { requestState, inputResponses: { confirm: YES } });
  }
  const { status, result, error } = reply;
  if (status >= 500 || status === 429 || !(result ?? error) || error?.data?.retryable) throw new Error('No answer');
  if (!result?.taskId) return answerOf(result, error);
  order.taskId = result.taskId;
  if (!taskId || result.status === 'working') return undefined;
  // A failed task is as final as a completed one, unless it says that it never began.
  if (!result.error?.data?.retryable) return answerOf(result.result, result.error);
  order.taskId = undefined;
  throw new Error('Not begun');
}

async function persist(url: string, order: Order, signal: AbortSignal): Promise<Answer | undefined> {
  while (!signal.aborted) {
    const answer = await attempt(url, order).catch(() => {
      order.retries++;
    });
    if (answer) return answer;
    await sleep(RETRY_MS);
  }
  return undefined;
}

/** Sends an order until it is answered, or until `signal` gives up. */
export async function place(url: string, order: Order, signal: AbortSignal): Promise<void> {
  order.answer = await persist(url, order, signal);
}

export async function askAgain(url: string, order: Order, signal: AbortSignal): Promise<void> {
  if (order.answer) order.later = await persist(url, order, signal);
}

export async function inParallel<T>(items: readonly T[], width: number, work: (item: T) => Promise<void>) {
  const queue = items.values();
  const worker = async () => {
    for (const item of queue) await work(item);
  };
  await Promise.all(Array.from({ length: width }, worker));
}

/** A step may run again, but every later step and the result must have been given its one recorded receipt. */
function forgetsAStep({ answer }: Order, effects: Effect[]): boolean {
  return (
    Array.isArray(answer) &&
    effects.some(({ what, after }) => STEPS.indexOf(what) > 0 && after !== answer[STEPS.indexOf(what) - 1])
  );
}

/** The names of the orders that show each kind of fault, and counts of what is no fault. */
export function audit(orders: readonly Order[], effects: readonly Effect[]) {
  const byName = new Map(orders.map(({ name }) => [name, [] as Effect[]]));
  for (const effect of effects) byName.get(effect.name)!.push(effect);
  const where = (test: (order: Order, own: Effect[]) => boolean) =>
    orders.filter((order) => test(order, byName.get(order.name)!)).map(({ name }) => name);
  const isPayout = ({ kind }: Order) => kind.tool === 'payout';
  return {
    faults: {
      twice: where((order, own) => (isPayout(order) ? forgetsAStep(order, own) : own.length > 1)),
      lost: where(({ answer, later }) => answer === 'not_found' || !isDeepStrictEqual(answer, later)),
      stuck: where(({ answer }) => answer === undefined),
      invented: where(
        ({ answer }, own) =>
          Array.isArray(answer) && !answer.every((one) => own.some(({ receipt }) => receipt === one)),
      ),
      // A crash may interrupt a refund. It must not end a resumable task, and no other error has an excuse.
      failed: where((order) => typeof order.answer === 'string' && (isPayout(order) || order.answer !== 'interrupted')),
    },
    figures: {
      orders: orders.length,
      tasks: where(({ kind }) => kind.task).length,
      completed: where(({ answer }) => Array.isArray(answer)).length,
      interrupted: where(({ answer }) => answer === 'interrupted').length,
      interruptedAfterTheEffect: where(({ answer }, own) => answer === 'interrupted' && own.length > 0).length,
      resumedElsewhere: where((_, own) => new Set(own.map(({ pid }) => pid)).size > 1).length,
      withARepeatedStep: where((order, own) => isPayout(order) && own.length > STEPS.length).length,
      retries: orders.reduce((sum, { retries }) => sum + retries, 0),
    },
  };
}

export const NO_FAULTS = { twice: [], lost: [], stuck: [], invented: [], failed: [] };
