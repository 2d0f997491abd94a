import type { Authenticator } from './authenticator.js';
import type { BadOption } from './checks.js';

/** A symbol, so that it survives `{ ...oauth2(options) }`. */
const MISTAKES = Symbol('mistakes');

/**
 * Stands for an authenticator whose options are wrong, so that `createApp` can report them with every other mistake.
 * It signs nobody in, even if it is hidden inside another.
 */
export function misconfigured(mistakes: readonly BadOption[]): Authenticator & { [MISTAKES]: readonly BadOption[] } {
  return {
    name: 'misconfigured',
    scheme: { type: 'custom', header: 'Authorization' },
    authenticate: () => Promise.reject(mistakes[0]),
    [MISTAKES]: mistakes,
  };
}

export function mistakesIn(authenticator: Authenticator | undefined): readonly BadOption[] {
  return (authenticator as { [MISTAKES]?: readonly BadOption[] } | undefined)?.[MISTAKES] ?? [];
}
