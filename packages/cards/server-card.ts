import { isIP } from 'node:net';
import type { Card, Publisher } from './publisher.js';

export const SERVER_CARD_TYPE = 'application/mcp-server-card+json';
const SCHEMA = 'https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json';
const LONGEST_TEXT = 100;

function shortened(text: string): string {
  const characters = Array.from(text);
  return characters.length <= LONGEST_TEXT ? text : `${characters.slice(0, LONGEST_TEXT - 1).join('')}…`;
}

/** The host that publishes a URL. An address has no name of its own. */
export function domainOf(url: string): string {
  const { hostname } = new URL(url);
  return isIP(hostname) || hostname.startsWith('[') ? 'localhost' : hostname;
}

/** An app's name as the last part of an identifier. */
export function slugOf(name: string): string {
  return (
    name
      .slice(name.lastIndexOf('/') + 1)
      .replace(/[^\w.-]+/g, '-')
      .slice(0, LONGEST_TEXT) || 'server'
  );
}

/** `namespace/name`, as the Server Card and the MCP registry want it. */
function qualifiedName({ info, baseUrl }: Pick<Publisher, 'info' | 'baseUrl'>): string {
  const own = /^([a-z\d.-]+)\/[^/]+$/i.exec(info.name)?.[1];
  const namespace = info.namespace ?? own ?? domainOf(baseUrl).split('.').toReversed().join('.');
  return `${namespace.replace(/[^a-z\d.-]/gi, '-').slice(0, LONGEST_TEXT - 1)}/${slugOf(info.name)}`;
}

/** The standard Server Card (SEP-2127). By design it lists no tools. */
export function serverCard(publisher: Publisher): Card {
  const { info, auth, baseUrl, mcpVersions } = publisher;
  const headers = auth.flatMap((scheme) =>
    scheme.type === 'oauth2'
      ? []
      : { name: scheme.header, description: scheme.description, isRequired: auth.length === 1, isSecret: true },
  );
  const document = {
    $schema: SCHEMA,
    name: qualifiedName(publisher),
    version: info.version,
    description: shortened(info.description),
    title: info.title && shortened(info.title),
    websiteUrl: info.homepage,
    icons: info.icons,
    remotes: [
      {
        type: 'streamable-http',
        url: `${baseUrl}/mcp`,
        supportedProtocolVersions: mcpVersions,
        ...(headers.length > 0 && { headers }),
      },
    ],
  };
  return { mediaType: SERVER_CARD_TYPE, document };
}
