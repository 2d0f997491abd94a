import { AgentCard as SdkCard } from '@a2a-js/sdk';
import { JsonRpcTransportFactory, RestTransportFactory } from '@a2a-js/sdk/client';
import { z } from 'zod';
import { DEDUPLICATION_EXTENSION } from '../../core/skill.js';
import { httpUrl } from '../credentials.js';
import { RemoteError } from '../errors.js';
import type { AgentFetch } from './http.js';
import { sdkDialect } from './sdk-dialect.js';
import type { A2aVersion, Dialect } from './types.js';
import { v01Dialect } from './v01-dialect.js';

const CARD_FILES = ['agent-card.json', 'agent.json'];
const VERSIONS: A2aVersion[] = ['1.0', '0.3', '0.1'];
const FACTORIES = new Map<string, typeof JsonRpcTransportFactory | typeof RestTransportFactory>([
  ['JSONRPC', JsonRpcTransportFactory],
  ['HTTP+JSON', RestTransportFactory],
]);

const Text = z.string().nullish();
const Card = z.looseObject({
  name: z.string(),
  description: Text,
  skills: z.array(z.looseObject({ id: z.string(), name: Text, description: Text })).nullish(),
  capabilities: z
    .looseObject({ streaming: z.boolean().nullish(), extensions: z.array(z.looseObject({ uri: Text })).nullish() })
    .nullish(),
  supportedInterfaces: z
    .array(z.looseObject({ url: z.string(), protocolBinding: z.string(), protocolVersion: Text, tenant: Text }))
    .nullish(),
  url: Text,
  protocolVersion: Text,
  preferredTransport: Text,
  additionalInterfaces: z.array(z.looseObject({ url: z.string(), transport: z.string() })).nullish(),
});

/** An agent's card, as the agent wrote it. */
export type AgentCard = z.infer<typeof Card>;

export interface Endpoint {
  readonly url: string;
  readonly binding: string;
  readonly version: A2aVersion | undefined;
  readonly tenant?: string | null;
}

/** Looks below the URL's path and then at its root, under the present name and the old one. */
export async function findCard(base: URL, send: typeof fetch, signal?: AbortSignal): Promise<AgentCard> {
  const folders = new Set([base.pathname.replace(/\/$/, ''), '']);
  const paths = [...folders].flatMap((folder) => CARD_FILES.map((file) => `${folder}/.well-known/${file}`));
  let problem: RemoteError | undefined;
  for (const url of base.pathname.endsWith('.json') ? [base] : paths.map((path) => new URL(base.origin + path))) {
    try {
      const response = await send(url, { headers: { 'A2A-Version': '1.0', Accept: 'application/json' }, signal });
      // Many sites answer any path with a page.
      const json: unknown = await response.json().catch(() => undefined);
      const { data, error } = Card.safeParse(json);
      if (data) return data;
      const message = `The agent card of ${base.origin} is not valid: ${z.prettifyError(error)}`;
      if (json !== undefined) problem ??= new RemoteError('invalid_response', message);
    } catch (error) {
      if (!(error instanceof RemoteError) || (error.status ?? 500) >= 500 || error.status === 429) throw error;
      // A guard in front of every other path answers 401 or 403 for a card that is not there.
      if (error.status !== 404) problem ??= error;
    }
  }
  throw problem ?? new RemoteError('not_found', `${base.origin} has no /.well-known/${CARD_FILES.join(' or ')}`);
}

/** The ways to speak to the agent, best first. */
export function endpointsOf(card: AgentCard): Endpoint[] {
  if (card.supportedInterfaces?.length) {
    return card.supportedInterfaces
      .map(({ url, protocolBinding, protocolVersion, tenant }) => ({
        url,
        tenant,
        binding: protocolBinding.toUpperCase(),
        version: versionOf(protocolVersion || '1.0'),
      }))
      .filter(isSpoken)
      .sort((a, b) => VERSIONS.indexOf(a.version as A2aVersion) - VERSIONS.indexOf(b.version as A2aVersion));
  }
  // Older cards may name no version, or a wrong one, so the others are tried if the agent knows no such method.
  const stated = card.protocolVersion ? versionOf(card.protocolVersion) : card.preferredTransport ? '0.3' : '0.1';
  const primary = card.url ? [{ url: card.url, transport: card.preferredTransport ?? 'JSONRPC' }] : [];
  const first = [...primary, ...(card.additionalInterfaces ?? [])]
    .map(({ url, transport }): Endpoint => ({ url, binding: transport.toUpperCase(), version: '0.3' }))
    .find(isSpoken);
  return first ? [...new Set([stated, ...VERSIONS])].map((version) => ({ ...first, version })).filter(isSpoken) : [];
}

/** The endpoint's URL. What began over TLS does not go on without it. */
export function endpointUrl(endpoint: Endpoint, base: URL): string {
  const url = httpUrl(new URL(endpoint.url, base));
  if (base.protocol === 'https:' && url.protocol === 'http:') {
    throw new RemoteError('invalid_response', `The agent card of ${base.origin} names ${url.origin}, which has no TLS`);
  }
  return url.href;
}

/** A2A does not oblige an agent to run a repeated message id once, so only its card can promise that. */
export function deduplicates({ capabilities }: AgentCard): boolean {
  return capabilities?.extensions?.some(({ uri }) => uri === DEDUPLICATION_EXTENSION) === true;
}

export async function dialectAt(endpoint: Endpoint, base: URL, http: AgentFetch, resends: boolean): Promise<Dialect> {
  const dialect = await dialectOn(endpoint, base, http.repeatable);
  if (resends) return dialect;
  const { send, stream } = await dialectOn(endpoint, base, http.atMostOnce);
  return { ...dialect, send, stream };
}

async function dialectOn(endpoint: Endpoint, base: URL, fetchImpl: typeof fetch): Promise<Dialect> {
  const { binding, version, tenant } = endpoint;
  const url = endpointUrl(endpoint, base);
  const Factory = FACTORIES.get(binding);
  if (version === '0.1' || !version || !Factory) return v01Dialect(url, fetchImpl);
  const card = SdkCard.fromJSON({ supportedInterfaces: [{ url, protocolBinding: binding, protocolVersion: version }] });
  const transport = await new Factory({ fetchImpl, legacyCompat: { enabled: true } }).create(url, card);
  return sdkDialect(version, transport, tenant ?? '');
}

/** 0.2 has the methods of 0.3. */
function versionOf(stated: string): A2aVersion | undefined {
  if (/^v?1(\.|$)/.test(stated)) return '1.0';
  if (/^v?0\.[23](\.|$)/.test(stated)) return '0.3';
  return /^v?0\.1(\.|$)/.test(stated) ? '0.1' : undefined;
}

function isSpoken({ binding, version }: Endpoint): boolean {
  return version === '0.1' ? binding === 'JSONRPC' : version !== undefined && FACTORIES.has(binding);
}
