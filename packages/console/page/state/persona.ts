import { computed, signal } from '@preact/signals';
import type { Persona } from '../../wire.js';
import { stored } from './stored.js';

export const callerId = stored('caller', 'developer');
export const tenant = stored('tenant', '');
export const claims = stored<Record<string, unknown>>('claims', {});
export const otherScopes = stored('otherScopes', '');
/** What is taken away and not what is given, so that a scope which the app gains on a restart is held at once. */
export const withheld = stored<readonly string[]>('withheld', []);
export const appScopes = signal<readonly string[]>([]);

export const callerName = computed(() => callerId.value || 'anonymous');

/** The header's value. As a string, it changes only when the caller does. */
export const persona = computed(() => {
  const held = appScopes.value.filter((scope) => !withheld.value.includes(scope));
  const scopes = [...held, ...otherScopes.value.split(/\s+/).filter(Boolean)];
  const chosen: Persona = { id: callerId.value, tenant: tenant.value, scopes, claims: claims.value };
  return encodeURIComponent(JSON.stringify(chosen));
});
