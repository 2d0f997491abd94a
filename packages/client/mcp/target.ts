import { InMemoryTransport, SSEClientTransport } from '@modelcontextprotocol/client';
import type { Transport } from '@modelcontextprotocol/client';
import { assertOneTokenSource, CachedToken, clientCredentials, fixedHeaders, httpUrl } from '../credentials.js';
import { ChildTransport } from './child-transport.js';
import { fetchFor, HttpTransport } from './http-transport.js';
import type { AppTarget, HttpTarget, ToolsetOptions } from './options.js';

/** Where a server is. It outlives a connection, and so do its tokens. */
export interface Target {
  readonly kind: 'child' | 'http' | 'sse' | 'app';
  /** For messages. It holds no secret. */
  readonly label: string;
  transport(onDeaf: () => void): Promise<Transport>;
}

export function targetOf(options: ToolsetOptions): Target {
  if (['command', 'url', 'app'].filter((key) => key in options).length !== 1) {
    throw new TypeError('A toolset needs exactly one of `command`, `url` and `app`');
  }
  if ('url' in options) return httpTarget(options);
  if ('app' in options) return appTarget(options);
  return { kind: 'child', label: options.command, transport: async () => new ChildTransport(options) };
}

function httpTarget(options: HttpTarget): Target {
  assertOneTokenSource(options);
  const { token, oauth, sse } = options;
  const url = httpUrl(options.url);
  const settings = {
    fetch: fetchFor(url, fixedHeaders(options)),
    authProvider:
      typeof token === 'function' ? new CachedToken(token) : oauth ? clientCredentials(oauth) : options.authProvider,
  };
  return {
    kind: sse ? 'sse' : 'http',
    label: url.origin,
    async transport(onDeaf) {
      if (!sse) return new HttpTransport(url, settings, onDeaf);
      const transport = new SSEClientTransport(url, settings);
      // Its session ends with its stream, though the SDK would open another and carry on.
      transport.onerror = (error) => error.message.startsWith('SSE error') && void transport.close();
      return transport;
    },
  };
}

function appTarget({ app, as }: AppTarget): Target {
  return {
    kind: 'app',
    label: 'the app',
    async transport() {
      const [ours, theirs] = InMemoryTransport.createLinkedPair();
      await app.connect(theirs, { name: 'in-process', principal: as });
      return ours;
    },
  };
}
