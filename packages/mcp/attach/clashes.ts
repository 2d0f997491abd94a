import type { Catalog } from '../../core/catalog/catalog.js';
import type { Handler } from '../../core/catalog/handler.js';
import { servesTransport } from '../../core/pipeline/access.js';
import { AuthoringError, complainTo, type Problem } from '../../core/problems.js';
import type { Guest, HighLevelServer } from './types.js';

const NOTHING = {} as never;
const unused = (() => {}) as never;

/** The error for handlers that would take calls from the server's own entries, each given with that entry's name. */
export function clashError(clashes: readonly (readonly [Handler, string])[]): AuthoringError {
  const problems: Problem[] = [];
  for (const [handler, theirs] of clashes) {
    complainTo(problems, handler.info)(
      handler.template ? 'DUPLICATE_URI' : 'DUPLICATE_NAME',
      `It clashes with the ${handler.kind} \`${theirs}\` of the server that the app is attached to`,
      "Remove the server's own, or give the service a prefix with `configure(service, { prefix })`.",
    );
  }
  return new AuthoringError(problems);
}

function isTaken(register: () => { remove(): void }): boolean {
  try {
    register().remove();
    return false;
  } catch (error) {
    // Any other complaint is of a server with request handlers of its own making. Its lists will tell.
    return error instanceof Error && error.message.endsWith('already registered');
  }
}

/** An `McpServer` has no public list of what it holds, but it refuses a second entry of one name. */
export function assertNoClash(server: HighLevelServer, { service, transport }: Guest): void {
  const catalog = service.host.catalog();
  const among = (
    index: Catalog['tools'],
    register: (key: string) => { remove(): void },
  ): (readonly [Handler, string])[] =>
    [...index]
      .filter(([key, handler]) => servesTransport(handler, transport) && isTaken(() => register(key)))
      .map(([key, handler]) => [handler, key]);
  const clashes = [
    ...among(catalog.tools, (name) => server.registerTool(name, NOTHING, unused)),
    ...among(catalog.prompts, (name) => server.registerPrompt(name, NOTHING, unused)),
    ...among(catalog.resources, (uri) => server.registerResource(uri, uri as never, NOTHING, unused)),
  ];
  if (clashes.length === 0) return;
  const err = clashError(clashes);
  // A per-request factory's errors are dropped unless its handler has `onerror`.
  service.host.logger.error({ err }, 'The app clashes with the server that it is attached to');
  throw err;
}
