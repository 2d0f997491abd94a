import type { IncomingMessage, ServerResponse } from 'node:http';

/** Middleware for Express, and a request listener for node:http. */
export type NodeHandler = (req: IncomingMessage, res: ServerResponse, next?: (error?: unknown) => void) => void;

/**
 * Express tells what it takes for a sub-app where it is mounted. That is how `app.wellKnown`, which stands at the root,
 * comes to write the right URLs.
 */
export function asSubApp(handler: NodeHandler, mounted: (path: string) => void): NodeHandler {
  const subApp = Object.assign(handler, {
    handle: handler,
    set: (): void => {},
    mountpath: undefined as unknown,
    emit: (_event: 'mount', parent: { path(): string }): void => {
      const path = `${parent.path()}/${String(subApp.mountpath)}`.replace(/\/+/g, '/');
      // Not a pattern such as `/:tenant`, which callers fill in.
      if (typeof subApp.mountpath === 'string' && /^[\w./~-]+$/.test(path)) mounted(path);
    },
  });
  return subApp;
}
