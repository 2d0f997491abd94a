import type { VNode } from 'preact';
import { useId } from 'preact/hooks';
import { Icon } from '../parts/icon.js';
import { itemsOf, membersOf, pathTo, textOf, type Draft, type Issue } from './draft.js';
import type { Field } from './fields.js';
import { Suggest } from './suggest.js';

export interface FieldProps {
  readonly field: Field;
  readonly name: string;
  readonly path: string;
  readonly draft: Draft;
  readonly onChange: (draft: Draft) => void;
  readonly issues: readonly Issue[];
  readonly suggest?: (name: string, value: string) => Promise<readonly string[]>;
}

function Caption({ field: { schema, kind, required }, name }: FieldProps): VNode {
  const type = schema.format ?? (typeof schema.type === 'string' ? schema.type : kind === 'json' ? 'JSON' : '');
  return (
    <>
      <span class="field-name">{schema.title ?? name}</span>
      <span class="field-type" aria-hidden="true">
        {[type, !required && 'optional'].filter(Boolean).join(' · ')}
      </span>
    </>
  );
}

function Notes({ field, path, issues, id }: FieldProps & { id: string }): VNode {
  const own = issues.filter(
    (issue) => issue.field === path || (field.kind === 'json' && path !== '' && issue.field.startsWith(`${path}.`)),
  );
  return (
    <div id={`${id}-notes`} class="field-notes">
      {field.schema.description && <p>{field.schema.description}</p>}
      {own.map(({ message }, index) => (
        <p key={index} class="field-issue">
          {message}
        </p>
      ))}
    </div>
  );
}

function Control({ field, name, path, draft, onChange, issues, suggest, id }: FieldProps & { id: string }): VNode {
  const value = textOf(field, draft);
  const { default: preset } = field.schema;
  const hint = preset === undefined ? undefined : `Default: ${JSON.stringify(preset)}`;
  const common = {
    id,
    'aria-describedby': `${id}-notes`,
    'aria-required': field.required,
    'aria-invalid': issues.some((issue) => issue.field === path),
  };
  const edit = { value, onInput: (event: Event) => onChange((event.currentTarget as HTMLInputElement).value) };
  if (field.kind === 'choice') {
    return (
      <select {...common} {...edit}>
        <option value="">{hint ?? (field.required ? 'Choose…' : 'Not set')}</option>
        {field.choices.map((choice, index) => (
          <option key={index} value={JSON.stringify(choice.value)}>
            {choice.label}
          </option>
        ))}
      </select>
    );
  }
  const text = {
    ...common,
    placeholder: hint ?? (field.kind === 'json' ? 'JSON' : undefined),
    autocomplete: 'off',
    spellcheck: false,
  };
  if (field.kind === 'json' || value.includes('\n')) return <textarea {...text} {...edit} class="code" rows={4} />;
  if (!suggest)
    return <input {...text} {...edit} type="text" inputMode={field.kind === 'number' ? 'decimal' : 'text'} />;
  return <Suggest input={text} value={value} onChange={onChange} suggest={(typed) => suggest(name, typed)} />;
}

export function Members(props: FieldProps & { field: { kind: 'group' } }): VNode {
  const members = membersOf(props.draft);
  return (
    <div class="fields">
      {props.field.fields.map(([name, field]) => (
        <FieldView
          {...props}
          key={name}
          field={field}
          name={name}
          path={pathTo(props.path, name)}
          draft={members.get(name)}
          onChange={(draft) => props.onChange(Object.fromEntries([...members, [name, draft]]))}
        />
      ))}
    </div>
  );
}

function Items(props: FieldProps & { field: { kind: 'list' } }): VNode {
  const { name, onChange } = props;
  const items = itemsOf(props.draft);
  return (
    <>
      {items.map((item, index) => (
        <div key={index} class="list-item">
          <FieldView
            {...props}
            field={props.field.item}
            name={pathTo(name, index)}
            path={pathTo(props.path, index)}
            draft={item}
            onChange={(draft) => onChange(items.with(index, draft))}
          />
          <button
            type="button"
            class="quiet"
            aria-label={`Remove ${pathTo(name, index)}`}
            onClick={() => onChange(items.toSpliced(index, 1))}
          >
            <Icon name="close" />
          </button>
        </div>
      ))}
      <button type="button" class="small" onClick={() => onChange([...items, undefined])}>
        <Icon name="plus" /> Add to {name}
      </button>
    </>
  );
}

export function FieldView(props: FieldProps): VNode {
  const id = useId();
  const { field } = props;
  if (field.kind === 'group' || field.kind === 'list') {
    return (
      <fieldset class="field nested">
        <legend>
          <Caption {...props} />
        </legend>
        <Notes {...props} id={id} />
        {field.kind === 'group' ? <Members {...props} field={field} /> : <Items {...props} field={field} />}
      </fieldset>
    );
  }
  return (
    <div class={field.kind === 'json' ? 'field wide' : 'field'}>
      <label for={id}>
        <Caption {...props} />
      </label>
      <Control {...props} id={id} />
      <Notes {...props} id={id} />
    </div>
  );
}
