import type { MaybePromise } from '../core/json.js';
import { AGENT_CARD_PATH, agentCard, agentJson } from './agent-card.js';
import { aiCatalog } from './ai-catalog.js';
import { mcpJson } from './mcp-json.js';
import type { Card, Publisher } from './publisher.js';
import { serverCard } from './server-card.js';

/** Gives `undefined` for a card that the app does not have. */
export type CardMaker = (publisher: Publisher, asksForA2a1?: boolean) => MaybePromise<Card | undefined>;

/** The public cards, by the path at which each is served. */
export const CARDS: ReadonlyMap<string, CardMaker> = new Map<string, CardMaker>([
  ['/.well-known/mcp.json', mcpJson],
  ['/.well-known/ai-catalog.json', aiCatalog],
  ['/.well-known/agent.json', agentJson],
  [AGENT_CARD_PATH, agentCard],
  ['/mcp/server-card', serverCard],
]);
