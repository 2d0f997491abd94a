import { signal } from '@preact/signals';
import { kept } from '../state/stored.js';
import { toDraft, toValue, type Draft, type Issue } from './draft.js';
import { fieldOf, type Field, type Schema } from './fields.js';

const AS_JSON = fieldOf({});

/** One form's contents: in its fields, or as JSON for what the fields cannot say. */
export class FormState {
  readonly draft = signal<Draft>(undefined);
  readonly asJson = signal(false);
  readonly issues = signal<readonly Issue[]>([]);

  rootOf(schema: Schema): Field {
    return this.asJson.value ? AS_JSON : fieldOf(schema);
  }

  /** `undefined` if something cannot be read, and then `issues` says what. */
  read(schema: Schema): Record<string, unknown> | undefined {
    const issues: Issue[] = [];
    const value = toValue(this.rootOf(schema), this.draft.value, issues) ?? {};
    this.issues.value = issues;
    return issues.length > 0 ? undefined : (value as Record<string, unknown>);
  }

  switchMode(schema: Schema): void {
    const value = this.read(schema);
    if (!value) return;
    this.asJson.value = !this.asJson.value;
    this.draft.value = this.asJson.value ? JSON.stringify(value, null, 2) : toDraft(fieldOf(schema), value);
  }
}

export const formOf = kept(() => new FormState());
