import type { Resource, ResourceTemplateType } from '@modelcontextprotocol/client';
import { parseTemplate, TemplateError, UriRouter } from '../../core/uri/index.js';
import type { UriTemplate } from '../../core/uri/index.js';

export type ResourceItem = Resource | ResourceTemplateType;

/** Whether a URI that `item` can reach is really that of another item, which must not be reached through it. */
export type IsShadowed = (item: ResourceItem, uri: string) => boolean;

export function uriOf(item: ResourceItem): string {
  return 'uri' in item ? item.uri : item.uriTemplate;
}

/** The app reports a template that it cannot take, and leaves it out. */
export function parsed(template: string): UriTemplate | undefined {
  try {
    return parseTemplate(template);
  } catch (error) {
    if (error instanceof TemplateError) return undefined;
    throw error;
  }
}

/**
 * `reserved` are left out, or have guards of their own and may be left out for a fault. The app knows nothing of such
 * an item, so it would hand that item's URI to any template that fits.
 */
export function shadowsOf(items: readonly ResourceItem[], reserved: ReadonlySet<ResourceItem>): IsShadowed {
  if (reserved.size === 0) return () => false;
  const router = new UriRouter(
    items.flatMap((item) => {
      const template = parsed(uriOf(item));
      return template ? [[template, item] as const] : [];
    }),
  );
  const exact = new Set([...reserved].map(uriOf));
  return (item, uri) => {
    const owner = router.route(uri);
    return owner !== item && (exact.has(uri) || (owner !== undefined && reserved.has(owner)));
  };
}
