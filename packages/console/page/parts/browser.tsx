import { useSignal } from '@preact/signals';
import { Fragment, type ComponentChildren, type VNode } from 'preact';
import type { Access } from '../../wire.js';
import { linkTo, route } from '../state/location.js';
import { Icon } from './icon.js';

export interface Item {
  readonly id: string;
  readonly name: string;
  readonly note?: ComponentChildren;
  readonly access?: Access;
  readonly detail: () => VNode;
}

/** By view, so that it opens where it was left. */
const lastChosen = new Map<string, string>();

function moveByArrow(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const stops = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>('input, a')];
  stops[stops.indexOf(event.target as HTMLElement) + step]?.focus();
}

/** A list with a filter, beside the detail of the item that the address names. */
export function Browser({ view, title, items }: { view: string; title: string; items: readonly Item[] }): VNode {
  const filter = useSignal('');
  if (route.value.item) lastChosen.set(view, route.value.item);
  const chosen = items.find(({ id }) => id === lastChosen.get(view)) ?? items[0]!;
  const wanted = filter.value.trim().toLowerCase();
  const shown = items.filter(({ name, note }) =>
    `${name} ${typeof note === 'string' ? note : ''}`.toLowerCase().includes(wanted),
  );
  const tabStop = shown.includes(chosen) ? chosen : shown[0];
  return (
    <div class="split">
      <nav class="browser" aria-label={title} onKeyDown={moveByArrow}>
        <h1>{title}</h1>
        <input
          id="filter"
          type="search"
          aria-label={`Filter ${title.toLowerCase()}`}
          aria-keyshortcuts="/"
          placeholder="Press / to filter"
          autocomplete="off"
          value={filter.value}
          onInput={({ currentTarget }) => (filter.value = currentTarget.value)}
        />
        <ul>
          {shown.map((item) => (
            <li key={item.id}>
              <a href={linkTo(view, item.id)} aria-current={item === chosen} tabIndex={item === tabStop ? 0 : -1}>
                <span class="item-name">{item.name}</span>
                {item.access && item.access !== 'open' && (
                  <span class="item-lock" role="img" aria-label="Closed to this caller">
                    <Icon name="lock" />
                  </span>
                )}
                <span class="item-note">{item.note}</span>
              </a>
            </li>
          ))}
        </ul>
        {shown.length === 0 && <p class="muted">Nothing matches.</p>}
      </nav>
      <article class="detail">
        <div class="stack">
          <Fragment key={chosen.id}>{chosen.detail()}</Fragment>
        </div>
      </article>
    </div>
  );
}
