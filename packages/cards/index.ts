import type { MaybePromise } from '../core/json.js';
import { aiCatalog } from './ai-catalog.js';
import { mcpJson } from './mcp-json.js';
import type { Card, Publisher } from './publisher.js';
import { serverCard } from './server-card.js';

/** Gives `undefined` for a card that the app does not have. */
export type CardMaker = (publisher: Publisher) => MaybePromise<Card | undefined>;

/** The public cards, by the path at which each is served. */
export const CARDS: ReadonlyMap<string, CardMaker> = new Map<string, CardMaker>([
  ['/.well-known/mcp.json', mcpJson],
  ['/.well-known/ai-catalog.json', aiCatalog],
  ['/mcp/server-card', serverCard],
]);
