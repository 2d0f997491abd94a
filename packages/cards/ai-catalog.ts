import type { Card, Publisher } from './publisher.js';
import { domainOf, SERVER_CARD_TYPE, slugOf } from './server-card.js';

/** `/.well-known/ai-catalog.json`, which links this host's cards. */
export function aiCatalog({ info, baseUrl }: Publisher): Card {
  const server = {
    identifier: `urn:air:${domainOf(baseUrl)}:mcp:${slugOf(info.name)}`,
    displayName: info.title ?? info.name,
    type: SERVER_CARD_TYPE,
    url: `${baseUrl}/mcp/server-card`,
  };
  return { mediaType: 'application/ai-catalog+json', document: { specVersion: '1.0', entries: [server] } };
}
