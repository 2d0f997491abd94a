import type { ContentBlock, Resource } from '@modelcontextprotocol/client';
import { prefixUri } from '../../core/catalog/names.js';
import { isViewUri, viewOf } from '../../core/catalog/views.js';
import { mergedName, publishableName, serverPrefix } from '../manager/names.js';
import type { Offer } from '../mcp/listings.js';
import type { McpToolset } from '../mcp/toolset.js';

/** MCP Apps lets a server leave its tools' views out of its list of resources. */
function unlistedViews({ tools, resources, templates }: Offer): Resource[] {
  const views = new Set(tools.flatMap(({ _meta }) => viewOf(_meta) ?? []).filter(isViewUri));
  for (const { uri } of resources) views.delete(uri);
  const starts = templates.map(({ uriTemplate }) => uriTemplate.split('{')[0]!);
  return [...views].filter((uri) => !starts.some((start) => uri.startsWith(start))).map((uri) => ({ uri, name: uri }));
}

/** One mounted server with its lists at one moment, and how its names and URIs are published. */
export class Upstream {
  readonly offer: Offer;
  readonly resources: readonly Resource[];
  readonly #uriPrefix: string;
  readonly #uris: ReadonlySet<string>;
  /** How the URIs of its resources start. */
  readonly #starts: readonly string[];

  /** `server` is its name in a manager. A `uriPrefix` of `false` keeps its URIs as they are. */
  constructor(
    readonly toolset: McpToolset,
    readonly server: string | undefined,
    uriPrefix: string | false,
  ) {
    this.offer = toolset.offer;
    this.#uriPrefix = uriPrefix === false ? '' : uriPrefix + (server === undefined ? '' : serverPrefix(server));
    this.resources = [...this.offer.resources, ...unlistedViews(this.offer)];
    this.#uris = new Set(this.resources.map(({ uri }) => uri));
    const all = [...this.#uris, ...this.offer.templates.map(({ uriTemplate }) => uriTemplate)];
    // A scheme of its own covers resources that it has only just made. Most web links are not its resources.
    this.#starts = [...new Set(all.flatMap((uri) => /^https?:[^{]*(?=\{)|^(?!https?:)[^:]+:/i.exec(uri) ?? []))];
  }

  name(item: string): string {
    return this.server === undefined ? publishableName(item) : mergedName(this.server, item);
  }

  /** The published form of one of its URIs or templates. Any other URI comes back as it is. */
  uri(uri: string): string {
    const isOwn = this.#uris.has(uri) || this.#starts.some((start) => uri.startsWith(start));
    return isOwn ? prefixUri(uri, this.#uriPrefix) : uri;
  }

  block(block: ContentBlock): ContentBlock {
    if (block.type === 'resource_link') return { ...block, uri: this.uri(block.uri) };
    if (block.type !== 'resource') return block;
    return { ...block, resource: { ...block.resource, uri: this.uri(block.resource.uri) } };
  }
}
