import type { Exchange } from '../core/exchange.js';
import type { JsonObject } from '../core/json.js';
import type { Outcome } from '../core/outcome.js';
import type { Ask, RunView } from '../core/run.js';
import { toJson } from '../core/schema/index.js';
import type { Stage } from './stage.js';
import type { Answer, Answers, Question } from './types.js';

export type Answerer = (question: Question) => Promise<Answer>;

export function toAnswerer(answers: Answers = []): Answerer {
  if (typeof answers === 'function') return async (question) => answers(question);
  const left = [...answers];
  return (question) => {
    const answer = left.shift();
    if (answer !== undefined) return Promise.resolve(answer);
    return Promise.reject(
      new Error(
        `The handler asked ${JSON.stringify(question.message || question.request.method)}, and \`answers\` has none left`,
      ),
    );
  };
}

function resultOf({ kind }: Ask, answer: Answer): JsonObject {
  if (kind === 'other') return toJson(answer) as JsonObject;
  if (!answer) return { action: 'decline' };
  return { action: 'accept', content: answer !== true ? toJson(answer) : kind === 'confirm' ? { confirm: true } : {} };
}

async function followOnce(
  stage: Stage,
  start: RunView,
  exchange: Exchange,
  answerer: Answerer,
): Promise<Outcome | undefined> {
  const runs = await stage.runtime.runs.get();
  const asked = new Set<string>();
  let fault: { error: unknown } | undefined;
  const answer = async (view: RunView, key: string, ask: Ask): Promise<void> => {
    const { message } = ask.request.params ?? {};
    const question = { kind: ask.kind, key, message: typeof message === 'string' ? message : '', request: ask.request };
    stage.captured.questions.push(question);
    try {
      const result = resultOf(ask, await answerer(question));
      if (runs === stage.runtime.runs.value) await runs.answer(view, exchange, { [key]: result });
    } catch (error) {
      fault ??= { error };
      await runs.cancel(view, exchange).catch(() => {});
    }
  };

  let outcome: Outcome | undefined;
  for await (const view of runs.follow(start, exchange)) {
    ({ outcome } = view);
    for (const [key, ask] of Object.entries(view.asks))
      if (asked.size < asked.add(key).size) void answer(view, key, ask);
  }
  if (fault) throw fault.error;
  return outcome;
}

/** Answers a run's questions until it ends, also across a restart. Gives `undefined` if the caller cancels. */
export async function followRun(
  stage: Stage,
  start: RunView,
  exchange: Exchange,
  answerer: Answerer,
): Promise<Outcome | undefined> {
  // A parked run holds no timer that keeps a process alive, and a test has no socket that would.
  const keepAlive = setInterval(() => {}, 60_000);
  try {
    for (;;) {
      const { runtime } = stage;
      try {
        return await followOnce(stage, start, exchange, answerer);
      } catch (error) {
        if (!stage.restarting && runtime === stage.runtime) throw error;
        await stage.restarting;
      }
    }
  } finally {
    clearInterval(keepAlive);
  }
}
