// Holds one route's answers, for all subjects at once, against the model.
// oxlint-disable vitest/valid-expect -- the second argument names the route
import { expect, vi } from 'vitest';
import type { Answer } from './links.js';
import { MISSING, type Rights, type Subject } from './model.js';
import type { Office, Trace } from './office.js';

/** The scopes that a step-up challenge asks for. */
export function stepUpIn({ headers }: Answer): string | undefined {
  return /error="insufficient_scope", scope="(.*?)"/.exec(headers?.['www-authenticate'] ?? '')?.[1];
}

/** Resolves as soon as `check` stops throwing. */
export const until = <T>(check: () => T | Promise<T>): Promise<T> =>
  vi.waitFor(check, { interval: 1, timeout: 20_000 });

export interface Trial {
  readonly name: string;
  readonly subjects: readonly Subject[];
  /** `names` are what differs between two subjects' requests, beside the subject's id. */
  attempt(subject: Subject): Promise<Answer & { names?: string[] }>;
  /** `ok`, or the code under which the audit hook hears of the refusal. */
  verdict(subject: Subject): string;
  /** How a verdict should look to the caller, and how an answer does. */
  expected(subject: Subject, verdict: string): unknown;
  seen(answer: Answer, subject: Subject): unknown;
  /** The handlers that start, without their subject's id. */
  runs(subject: Subject, verdict: string): readonly string[];
  /** Whether the answer must be that of a subject which does not exist. */
  isHidden(subject: Subject): boolean;
}

const bySubject = <T>(subjects: readonly Subject[], of: (subject: Subject, index: number) => T) =>
  Object.fromEntries(subjects.map((subject, index) => [subject.label, of(subject, index)]));

export async function hold(trial: Trial, office: Pick<Office, 'look'>, { person }: Rights): Promise<void> {
  const { name, subjects } = trial;
  const answers = await Promise.all(subjects.map((subject) => trial.attempt(subject)));
  expect
    .soft(
      bySubject(subjects, (subject, index) => trial.seen(answers[index]!, subject)),
      `${name}: the answers`,
    )
    .toEqual(bySubject(subjects, (subject) => trial.expected(subject, trial.verdict(subject))));

  const bytesOf = (subject: Subject) => {
    const { bytes, names = [] } = answers[subjects.indexOf(subject)]!;
    return [...names, subject.id].reduce((text, own) => text.replaceAll(own, '·'.repeat(own.length)), bytes);
  };
  for (const subject of subjects.filter((each) => trial.isHidden(each)))
    expect(bytesOf(subject), `${name}: "${subject.label}" is as if missing`).toBe(bytesOf(MISSING));

  const due = subjects.flatMap((subject) =>
    trial.runs(subject, trial.verdict(subject)).map((handler) => `${subject.id}${handler} ${person.tenant}`),
  );
  const trace: Trace = { ran: [], audited: [] };
  await until(async () => {
    const { ran, audited } = await office.look();
    trace.ran.push(...ran);
    trace.audited.push(...audited);
    // A task's method starts after its answer.
    if (trace.ran.length < due.length) throw new Error(`${name}: only ${trace.ran.join()} of ${due.join()} ran`);
  });
  expect(trace.ran.toSorted(), `${name}: what ran`).toEqual(due.toSorted());
  const refusals = (outcomes: string[]) => outcomes.filter((code) => code !== 'ok' && code !== 'cancelled').toSorted();
  expect
    .soft(refusals(trace.audited), `${name}: what was audited`)
    .toEqual(refusals(subjects.map((subject) => trial.verdict(subject))));
}
