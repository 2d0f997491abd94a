import { complete, type Params } from '../protocol/mcp.js';
import { membersOf } from './draft.js';
import type { FieldProps } from './field-view.js';
import type { FormState } from './state.js';

/** Completes the arguments of the prompt or template that `ref` names, given the others in its form. */
export function suggestionsFor(ref: Params, form: FormState): FieldProps['suggest'] {
  return (name, value) => {
    const others = [...membersOf(form.draft.value)].filter(([other, text]) => other !== name && text);
    return complete(ref, name, value, Object.fromEntries(others));
  };
}
