import { computed, signal } from '@preact/signals';
import { problemOf } from '../protocol/http.js';
import { tasks } from './call.js';
import { refreshCatalog } from './catalog.js';
import { token } from './location.js';
import { persona } from './persona.js';
import { subscribe, watched } from './subscription.js';

const RETRY_MS = 500;
const LIMITED_RETRY_MS = 5000;

export const connection = signal<'connecting' | 'connected' | 'reconnecting' | 'limited' | 'unauthenticated'>(
  'connecting',
);

/** The stream ends when the app restarts, so this is also how the page learns of a new catalog. */
async function stayConnected(aborted: AbortSignal, onOpen: () => void): Promise<void> {
  while (!aborted.aborted) {
    let code: string | undefined;
    try {
      await refreshCatalog(aborted);
      await subscribe(aborted, onOpen);
    } catch (error) {
      ({ code } = problemOf(error));
    }
    if (aborted.aborted) return;
    if (code === 'unauthenticated') return void (connection.value = code);
    const isLimited = code === 'rate_limited';
    connection.value = isLimited ? 'limited' : 'reconnecting';
    await new Promise((resolve) => setTimeout(resolve, isLimited ? LIMITED_RETRY_MS : RETRY_MS));
  }
}

/** Connects now, and again whenever the caller, or what the page follows, changes. */
export function connect(): void {
  let open: AbortController | undefined;
  let latest: AbortController | undefined;
  computed(() => [token.value, persona.value, watched.value, tasks.value]).subscribe(() => {
    if (latest !== open) latest?.abort();
    const own = (latest = new AbortController());
    // An open stream stays until the next is open, so that no notification falls between them.
    void stayConnected(own.signal, () => {
      if (open !== own) open?.abort();
      open = own;
      connection.value = 'connected';
    });
  });
}
