import { signal } from '@preact/signals';
import type { Overview } from '../../wire.js';
import { getJson } from '../protocol/http.js';
import type { Prompt, Resource, Template, Tool } from '../protocol/mcp-types.js';
import { appScopes } from './persona.js';

export type Catalog = Overview<Tool, Prompt, Resource, Template>;

export const catalog = signal<Catalog | undefined>(undefined);

export async function refreshCatalog(aborted: AbortSignal): Promise<void> {
  const fresh = await getJson<Catalog>('/api/overview', aborted);
  if (String(fresh.scopes) === String(appScopes.peek())) return void (catalog.value = fresh);
  // New scopes change the caller, and so what the overview says of it.
  appScopes.value = fresh.scopes;
  if (!aborted.aborted) await refreshCatalog(aborted);
}
