import { LRUCache } from 'lru-cache';
import type { Visit } from '../../auth/gate.js';
import { AGENT_CARD_PATH } from '../../cards/agent-card.js';
import { CARDS } from '../../cards/index.js';
import type { Catalog } from '../../core/catalog/catalog.js';
import { digest } from '../../core/digest.js';
import { jsonResponse } from '../../http/types.js';
import { publisherOf } from '../publisher.js';
import type { Runtime } from '../runtime.js';
import type { Route } from './route.js';

/** Short enough that URLs which a silent issuer left out are soon filled in. */
const FRESH_SECONDS = 60;

interface Served {
  readonly catalog: Catalog;
  readonly card?: { readonly body: string; readonly etag: string; readonly mediaType: string };
}

export function cardRoute(runtime: Runtime): Route {
  const cache = new LRUCache<string, Served>({ max: 32, ttl: FRESH_SECONDS * 1000 });

  async function make(key: string, path: string, visit: Visit, asksForA2a1: boolean): Promise<Served> {
    const publisher = await publisherOf(runtime, visit);
    const card = await CARDS.get(path)?.(publisher, asksForA2a1);
    const body = JSON.stringify(card?.document);
    const served = {
      catalog: publisher.catalog,
      card: card && { body, etag: `"${digest(body)}"`, mediaType: card.mediaType },
    };
    cache.set(key, served);
    return served;
  }

  return {
    access: 'public',
    matches: (path) => CARDS.has(path),
    async handle(request, path, visit) {
      if (request.method !== 'GET' && request.method !== 'HEAD') {
        return jsonResponse(405, { error: 'method_not_allowed' }, { allow: 'GET, HEAD' });
      }
      const followsVersion = path === AGENT_CARD_PATH;
      const asksForA2a1 = followsVersion && /^[1-9]/.test(request.header('a2a-version') ?? '');
      const key = `${path} ${visit.baseUrl} ${asksForA2a1} ${runtime.grpcUrl}`;
      const cached = cache.get(key);
      const { card } = cached?.catalog === runtime.catalog() ? cached : await make(key, path, visit, asksForA2a1);
      if (!card) return undefined;
      const headers = {
        'content-type': card.mediaType,
        etag: card.etag,
        ...(followsVersion && { vary: 'A2A-Version' }),
        'cache-control': `public, max-age=${FRESH_SECONDS}`,
      };
      return request.header('if-none-match')?.includes(card.etag)
        ? { status: 304, headers }
        : { status: 200, headers, body: card.body };
    },
  };
}
