import type { VNode } from 'preact';
import type { Part } from '../protocol/a2a.js';
import { waitingTurn, type Turn } from '../state/conversation.js';
import { ProblemView, StatusBadge } from './basics.js';
import { ProgressView } from './call-view.js';
import { Bytes, Figure, WebLink } from './content.js';
import { Json } from './json.js';

function PartView({ part: { text, raw, url, data = null, filename, mediaType } }: { part: Part }): VNode {
  if (text !== undefined) return <p class="text">{text}</p>;
  if (raw !== undefined) return <Bytes base64={raw} mimeType={mediaType} name={filename} />;
  return url === undefined ? <Json value={data} /> : <WebLink url={url} />;
}

function Parts({ parts = [] }: { parts: readonly Part[] | undefined }): VNode {
  return (
    <>
      {parts.map((part, index) => (
        <PartView key={index} part={part} />
      ))}
    </>
  );
}

export function TurnView({ turn }: { turn: Turn }): VNode {
  const state = turn.state.value;
  const isWorking = turn.isWorking.value;
  const isAsking = waitingTurn.value === turn;
  return (
    <li class="turn">
      <div class="said stack">
        {turn.skillId && <code>{turn.skillId}</code>}
        <Parts parts={turn.parts} />
      </div>
      <section class="panel" aria-label="Reply">
        {state && (
          <header>
            <h3>Task</h3>
            <StatusBadge status={state} />
            <code class="muted end">{turn.taskId}</code>
            {turn.taskId.value && (isWorking || isAsking) && (
              <button class="small" onClick={() => void turn.cancel()}>
                Cancel
              </button>
            )}
          </header>
        )}
        <div class="stack">
          {turn.problem.value && <ProblemView problem={turn.problem.value} />}
          {isWorking ? <ProgressView message={turn.reply.value[0]?.text} /> : <Parts parts={turn.reply.value} />}
          {turn.artifacts.value.map(({ artifactId, name, parts }) => (
            <Figure key={artifactId} caption={['Artifact', name]}>
              <Parts parts={parts} />
            </Figure>
          ))}
        </div>
      </section>
    </li>
  );
}
