import { z } from 'zod';
import { ANONYMOUS, signedIn, type Caller } from '../core/caller.js';
import type { HttpRequest } from '../http/types.js';
import { PERSONA_HEADER } from './wire.js';

const Persona = z.object({
  id: z.string().default(''),
  tenant: z.string().default(''),
  scopes: z.array(z.string()).default([]),
  claims: z.record(z.string(), z.unknown()).default({}),
});

export type CallerOn = (transport: string) => Caller;

/** The caller that the page has picked, or `undefined` if its header cannot be read. */
export function personaOf(request: HttpRequest): CallerOn | undefined {
  let persona: z.infer<typeof Persona>;
  try {
    persona = Persona.parse(JSON.parse(decodeURIComponent(request.header(PERSONA_HEADER) ?? '{}')));
  } catch {
    return undefined;
  }
  // A source of its own keeps the console's runs and keys apart from those of a real caller with the same id.
  const identity = persona.id
    ? signedIn('console', { ...persona, tenant: persona.tenant || undefined })
    : { principal: ANONYMOUS, owner: '' };
  return (transport) => ({ ...identity, transport, canStepUp: false, local: true, address: request.peer });
}
