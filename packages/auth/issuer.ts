import { isRecord } from '../core/json.js';
import { secureUrl } from './checks.js';

export const ISSUER_TIMEOUT_MS = 5000;
const RETRY_AFTER_MS = 1000;

type Endpoint = 'jwks_uri' | 'introspection_endpoint' | 'authorization_endpoint' | 'token_endpoint';

/** What an authorization server says of itself, fetched at first need. */
export class Issuer {
  #metadata: Promise<Record<string, unknown>> | undefined;
  #retryAt = Infinity;

  constructor(private readonly issuer: string) {}

  /** Rejects if the issuer is down or names no such endpoint. */
  async endpoint(name: Endpoint): Promise<string> {
    if (!this.#metadata || Date.now() >= this.#retryAt) {
      this.#retryAt = Infinity;
      this.#metadata = discover(this.issuer);
      this.#metadata.catch(() => (this.#retryAt = Date.now() + RETRY_AFTER_MS));
    }
    const url = (await this.#metadata)[name];
    if (url === undefined) throw new Error(`The metadata of ${this.issuer} has no ${name}. Give its URL to oauth2().`);
    return secureUrl(`The ${name} of ${this.issuer}`, url).href;
  }
}

/** RFC 8414, then OpenID Connect Discovery, in the order that MCP clients try them. */
function metadataUrls(issuer: string): string[] {
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, '');
  return [
    ...new Set([
      `${origin}/.well-known/oauth-authorization-server${path}`,
      `${origin}/.well-known/openid-configuration${path}`,
      `${origin}${path}/.well-known/openid-configuration`,
    ]),
  ];
}

async function discover(issuer: string): Promise<Record<string, unknown>> {
  const signal = AbortSignal.timeout(ISSUER_TIMEOUT_MS);
  const faults: string[] = [];
  for (const url of metadataUrls(issuer)) {
    try {
      const metadata = await askIssuer(url, { signal });
      if (metadata.issuer === issuer) return metadata;
      faults.push(`${url} names the issuer ${JSON.stringify(metadata.issuer)}; \`issuer\` must be exactly that`);
    } catch (error) {
      faults.push((error as Error).message);
    }
  }
  throw new Error(`Found no metadata for the issuer ${issuer}: ${faults.join('; ')}`);
}

/** Errors never quote the answer, which may repeat a token. */
export async function askIssuer(url: string, init: RequestInit): Promise<Record<string, unknown>> {
  const response = await fetch(url, { ...init, redirect: 'manual' }).catch((cause: Error) => {
    throw new Error(`${url} did not answer (${((cause.cause ?? cause) as Error).message})`);
  });
  const body: unknown = await response.json().catch(() => undefined);
  if (response.status !== 200) throw new Error(`${url} answered ${response.status}`);
  if (!isRecord(body)) throw new Error(`${url} did not answer with a JSON object`);
  return body;
}
