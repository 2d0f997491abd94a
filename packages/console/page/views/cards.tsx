import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { Empty } from '../parts/basics.js';
import { Browser } from '../parts/browser.js';
import { Json } from '../parts/json.js';
import { getJson, problemOf } from '../protocol/http.js';
import type { Catalog } from '../state/catalog.js';

export function Cards({ catalog }: { catalog: Catalog }): VNode | null {
  const cards = useSignal<Record<string, unknown> | string | undefined>(undefined);
  useEffect(() => {
    getJson<Record<string, unknown>>('/api/cards').then(
      (found) => (cards.value = found),
      (error: unknown) => (cards.value = problemOf(error).message),
    );
  }, [catalog]);
  if (cards.value === undefined) return null;
  if (typeof cards.value === 'string') {
    return (
      <Empty icon="cards" title="The cards could not be loaded">
        {cards.value}
      </Empty>
    );
  }
  const items = Object.entries(cards.value).map(([path, card]) => ({
    id: path,
    name: path.split('/').at(-1)!,
    note: path,
    detail: () => (
      <>
        <header class="heading">
          <h2>{path}</h2>
          <p>Public: anybody can read it, whoever is calling.</p>
        </header>
        <Json value={card} />
      </>
    ),
  }));
  return <Browser view="cards" title="Cards" items={items} />;
}
