import type { PrincipalInit } from '../core/caller.js';

export interface PrincipalFlags {
  as?: string;
  tenant?: string;
  scopes?: string[];
}

/** Who calls on a transport that carries no credentials. */
export function principalOf({ as = 'cli', tenant, scopes = [] }: PrincipalFlags): PrincipalInit {
  return { id: as, tenant, scopes };
}
