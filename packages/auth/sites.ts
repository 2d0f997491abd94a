import { LRUCache } from 'lru-cache';
import { badOption, isLoopbackName, webUrl } from './checks.js';

export interface SiteOptions {
  publicUrl?: string | undefined;
  /** The A2A agent's own public URL, if it has one. */
  agentUrl?: string | undefined;
  /** Where the app is served when no host framework says so. */
  basePath?: string | undefined;
}

/** A checked `Host`. */
export interface Site {
  readonly origin: string;
  readonly port: number;
  readonly loopback: boolean;
  /** Whether `allowedHosts` names it. */
  readonly listed: boolean;
}

/** Which hosts the app answers to, and at which URLs. */
export class Sites {
  readonly publicUrl: string | undefined;
  readonly agentUrl: string | undefined;
  readonly basePath: string;
  readonly #listed: ReadonlySet<string>;
  readonly #publicNames: ReadonlySet<string>;
  readonly #plain = new LRUCache<string, Site>({ max: 100 });
  readonly #secure = new LRUCache<string, Site>({ max: 100 });

  constructor({ publicUrl, agentUrl, basePath = '' }: SiteOptions, allowedHosts: readonly string[]) {
    this.publicUrl = baseUrlOf('publicUrl', publicUrl);
    this.agentUrl = baseUrlOf('agent.publicUrl', agentUrl) ?? this.publicUrl;
    this.basePath = basePath.replace(/\/$/, '');
    this.#listed = new Set(allowedHosts.map(listedHost));
    this.#publicNames = new Set([this.publicUrl, this.agentUrl].flatMap((url) => (url ? new URL(url).hostname : [])));
  }

  /** `undefined` for a host that the app does not serve. */
  find(host: string | undefined, secure: boolean): Site | undefined {
    if (host === undefined) return undefined;
    const checked = secure ? this.#secure : this.#plain;
    let site = checked.get(host);
    if (!site && (site = this.#check(host, secure))) checked.set(host, site);
    return site;
  }

  #check(host: string, secure: boolean): Site | undefined {
    const url = parseHost(host, secure);
    if (!url) return undefined;
    const { hostname, origin } = url;
    const port = Number(url.port || (secure ? 443 : 80));
    const loopback = isLoopbackName(hostname);
    const listed = this.#listed.has(hostname) || this.#listed.has(`${hostname}:${port}`);
    // An address cannot be rebound as a name can, and with `publicUrl` the Host goes into no URL.
    const harmless = this.publicUrl !== undefined && /^[\d.]+$|^\[/.test(hostname);
    if (!loopback && !listed && !harmless && !this.#publicNames.has(hostname)) return undefined;
    return { origin, port, loopback, listed };
  }
}

function parseHost(host: string, secure: boolean): URL | null {
  if (!/^(?:[\w.-]{1,253}|\[[\da-f:.]+\])(?::\d{1,5})?$/i.test(host)) return null;
  return URL.parse(`${secure ? 'https' : 'http'}://${host}`);
}

function listedHost(entry: string): string {
  const host = entry.trim();
  const url = parseHost(host, false);
  if (!url) badOption('allowedHosts', `"${entry}" is no host. Write 'api.example.com' or 'api.example.com:8443'.`);
  return url.hostname + (/:\d+$/.exec(host)?.[0] ?? '');
}

function baseUrlOf(option: string, value: string | undefined): string | undefined {
  if (value === undefined) return undefined;
  const { origin, pathname, search } = webUrl(option, value);
  if (search) badOption(option, 'it cannot have a query.');
  return origin + pathname.replace(/\/+$/, '');
}
