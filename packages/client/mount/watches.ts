import { hasCode } from '../errors.js';
import type { McpToolset } from '../mcp/toolset.js';
import type { Upstream } from './upstream.js';

interface Watch {
  readonly server: string | undefined;
  readonly uri: string;
  upstream?: { readonly toolset: McpToolset; readonly end: Promise<(() => Promise<void>) | void> };
}

/** The upstream subscriptions behind those of our callers. They follow a server that a manager replaces. */
export class Watches {
  readonly #watches = new Set<Watch>();

  constructor(
    private readonly upstreamOf: (server: string | undefined) => Upstream | undefined,
    private readonly onUpdate: (publishedUri: string) => void,
  ) {}

  /** `uri` is the upstream's own. Returns the function that ends the watch. */
  add(server: string | undefined, uri: string): () => void {
    const watch = { server, uri };
    this.#watches.add(watch);
    this.#renew(watch);
    return () => {
      this.#watches.delete(watch);
      release(watch);
    };
  }

  /** Subscribes wherever that could not be done before. */
  renew(): void {
    for (const watch of this.#watches) this.#renew(watch);
  }

  #renew(watch: Watch): void {
    const toolset = this.upstreamOf(watch.server)?.toolset;
    if (toolset?.state !== 'connected' || toolset === watch.upstream?.toolset) return;
    release(watch);
    const tell = (uri: string): void => {
      const published = this.upstreamOf(watch.server)?.uri(uri);
      if (published) this.onUpdate(published);
    };
    const end = toolset.subscribe(watch.uri, tell).catch((error) => {
      if (!hasCode(error, 'unsupported') && watch.upstream?.end === end) watch.upstream = undefined;
    });
    watch.upstream = { toolset, end };
  }
}

function release({ upstream }: Watch): void {
  void upstream?.end.then((end) => end?.());
}
