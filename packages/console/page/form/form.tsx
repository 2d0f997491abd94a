import type { ComponentChildren, VNode } from 'preact';
import type { Problem } from '../protocol/http.js';
import type { Draft, Issue } from './draft.js';
import { fieldOf, type Schema } from './fields.js';
import { FieldView, Members, type FieldProps } from './field-view.js';
import type { FormState } from './state.js';

interface Props {
  readonly schema: Schema;
  readonly state: FormState;
  readonly onSubmit: (value: Record<string, unknown>) => void;
  /** The server's answer to the last try. The fields that it names are marked. */
  readonly problem?: Problem;
  readonly suggest?: FieldProps['suggest'];
  /** Whether to offer the JSON editor. */
  readonly json?: boolean;
  /** Labels the whole value, where it is not shown field by field. */
  readonly name?: string;
  /** The buttons. */
  readonly children?: ComponentChildren;
}

/** Ctrl+Enter submits from a text area too. A key that is held down submits once. */
function onKeyDown(event: KeyboardEvent): void {
  if (event.key !== 'Enter') return;
  const isShortcut = event.ctrlKey || event.metaKey;
  if (isShortcut || event.repeat) event.preventDefault();
  if (isShortcut && !event.repeat) (event.currentTarget as HTMLFormElement).requestSubmit();
}

/** A double click must not make two refunds. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail > 1 && (event.target as Element).closest('.primary')) event.preventDefault();
}

export function Form({ schema, state, onSubmit, problem, suggest, json, name = 'arguments', children }: Props): VNode {
  const field = state.rootOf(schema);
  const refused = problem?.code === 'invalid_arguments' ? (problem.details as { issues?: Issue[] }) : undefined;
  const props = {
    name,
    path: '',
    draft: state.draft.value,
    onChange: (draft: Draft) => void (state.draft.value = draft),
    issues: state.issues.value.length > 0 ? state.issues.value : (refused?.issues ?? []),
    suggest,
  };
  const submit = (event: Event): void => {
    event.preventDefault();
    const value = state.read(schema);
    if (value) onSubmit(value);
  };
  return (
    <form class="form" noValidate onSubmit={submit} onKeyDown={onKeyDown} onClick={ignoreSecondClick}>
      {field.kind === 'group' ? <Members {...props} field={field} /> : <FieldView {...props} field={field} />}
      <div class="actions">
        {children}
        {json && fieldOf(schema).kind === 'group' && (
          <button type="button" class="quiet end" onClick={() => state.switchMode(schema)}>
            {state.asJson.value ? 'Edit as a form' : 'Edit as JSON'}
          </button>
        )}
      </div>
    </form>
  );
}
