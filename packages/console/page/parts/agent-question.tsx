import type { VNode } from 'preact';
import type { AgentQuestion } from '../protocol/a2a.js';
import { say } from '../state/conversation.js';
import { CONFIRMATION, Question } from './asks.js';
import { WebLink } from './content.js';

/** The control that was used is about to go, and the focus would go with it. */
function answer(data: object): void {
  document.getElementById('message')?.focus();
  say([{ data }]);
}

/** Controls that answer with data. A message in words does as well. */
export function AgentQuestionView({ text, question }: { text: string | undefined; question: AgentQuestion }): VNode {
  const shared = { message: text, unfocused: true, onDecline: () => answer({ action: 'decline' }) };
  switch (question.kind) {
    case 'confirm':
      // With its code, a yes cannot be taken for the answer to a later question.
      return <Question {...shared} schema={CONFIRMATION} onAccept={(yes) => answer({ ...yes, code: question.code })} />;
    case 'form':
      return <Question {...shared} schema={question.schema} onAccept={answer} />;
    case 'choice': {
      const skillId = { title: 'Skill', oneOf: question.skills.map(({ id, name }) => ({ const: id, title: name })) };
      const schema = { type: 'object', properties: { skillId }, required: ['skillId'] };
      return <Question {...shared} schema={schema} onAccept={answer} />;
    }
    case 'visit':
      return (
        <Question
          {...shared}
          message={text?.replace(`\n${question.url}`, '')}
          accept="Continue"
          onAccept={() => answer({ action: 'accept' })}
        >
          <WebLink url={question.url} />
        </Question>
      );
    default:
      return <Question {...shared} accept="Try again" onAccept={() => answer({})} />;
  }
}
