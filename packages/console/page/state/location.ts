import { signal } from '@preact/signals';
import { stored } from './stored.js';

export const token = stored('token', '');
export const route = signal({ view: '', item: '' });

export function linkTo(view: string, item?: string): string {
  return `#${new URLSearchParams({ view, ...(item !== undefined && { item }) })}`;
}

function readLocation(): void {
  const params = new URLSearchParams(location.hash.slice(1));
  const given = params.get('token');
  if (given) {
    token.value = given;
    // Out of the address bar, so that no screenshot or copied link holds it.
    history.replaceState(null, '', location.pathname);
  }
  route.value = { view: params.get('view') ?? '', item: params.get('item') ?? '' };
}

readLocation();
addEventListener('hashchange', readLocation);
