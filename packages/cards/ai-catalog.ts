import { AGENT_CARD_PATH } from './agent-card.js';
import type { Card, Publisher } from './publisher.js';
import { domainOf, SERVER_CARD_TYPE, slugOf } from './server-card.js';

/** `/.well-known/ai-catalog.json`, which links this host's cards. */
export function aiCatalog({ info, agent, catalog, baseUrl, agentBaseUrl }: Publisher): Card {
  const server = {
    identifier: `urn:air:${domainOf(baseUrl)}:mcp:${slugOf(info.name)}`,
    displayName: info.title ?? info.name,
    type: SERVER_CARD_TYPE,
    url: `${baseUrl}/mcp/server-card`,
  };
  const name = agent.name ?? info.name;
  const card = {
    identifier: `urn:air:${domainOf(agentBaseUrl)}:a2a:${slugOf(name)}`,
    displayName: name,
    type: 'application/a2a-agent-card+json',
    url: agentBaseUrl + AGENT_CARD_PATH,
  };
  const entries = catalog.skills.size > 0 ? [server, card] : [server];
  return { mediaType: 'application/ai-catalog+json', document: { specVersion: '1.0', entries } };
}
