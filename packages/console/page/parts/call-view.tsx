import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { Params } from '../protocol/mcp.js';
import type { Call, Progress } from '../state/call.js';
import { AsksView } from './asks.js';
import { Fold, ProblemView, StatusBadge, Time } from './basics.js';
import { ResultView } from './content.js';

export function ProgressView({ progress, total, message }: Progress): VNode {
  const figure = total ? `${progress} of ${total}` : progress?.toString();
  return (
    <div class="progress">
      {total ? <progress aria-label="Progress" value={progress} max={total} /> : <div class="sweep" />}
      <p>
        <span class="text">{message ?? 'Working…'}</span>
        {figure !== message && <span>{figure}</span>}
      </p>
    </div>
  );
}

function Logs({ logs }: { logs: readonly Params[] }): VNode {
  return (
    <ol class="logs" aria-label="Log">
      {logs.map(({ level, data }, index) => (
        <li key={index}>
          <span class="muted">{level as string}</span>
          <span class="text">{typeof data === 'string' ? data : JSON.stringify(data)}</span>
        </li>
      ))}
    </ol>
  );
}

/** A call as it stands: its progress, its questions, its result or its error. */
export function CallView({ call }: { call: Call }): VNode {
  const panel = useRef<HTMLElement>(null);
  const status = call.shownStatus.value;
  const taskId = call.taskId.value;
  const result = call.result.value;
  const problem = call.unreachable.value ?? call.problem.value;
  const isWorking = status === 'working';
  // The control that was used is about to go, and the focus would go with it.
  const keepFocus = (): void => panel.current?.focus();
  const answer = (answers: Params): void => {
    keepFocus();
    call.answer(answers);
  };
  const cancel = (): void => {
    keepFocus();
    call.cancel();
  };
  return (
    <section class="panel" aria-label="Result" tabIndex={-1} ref={panel}>
      <header>
        <h3>{taskId ? 'Task' : 'Result'}</h3>
        <span role="status">
          <StatusBadge status={status} />
        </span>
        <span class="muted end">
          as {call.caller} at <Time at={call.startedAt} />
        </span>
        {(isWorking || (taskId && status === 'input_required')) && (
          <button class="small" onClick={cancel}>
            Cancel
          </button>
        )}
      </header>
      <div class="stack">
        {call.logs.value.length > 0 && <Logs logs={call.logs.value} />}
        {isWorking && <ProgressView {...call.progress.value} />}
        {problem && <ProblemView problem={problem} />}
        {status === 'input_required' && <AsksView asks={call.asks.value} onAnswers={answer} />}
        {status === 'cancelled' && <p class="muted">The call was cancelled.</p>}
        {result && !result.isError && <ResultView result={result} />}
        {result && <Fold title="Raw result" value={result} />}
      </div>
    </section>
  );
}
