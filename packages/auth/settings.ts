import { isIP } from 'node:net';
import { COUNT, TEXTS } from '../core/catalog/check-options.js';
import type { Complain } from '../core/problems.js';
import { authenticatorsOf, checkAuth } from './auth-option.js';
import type { Authenticator } from './authenticator.js';
import { badOption, Mistakes, webUrl } from './checks.js';
import type { GateOptions } from './options.js';

export interface SiteOptions {
  /** The A2A agent's own public URL, if it has one. */
  agentUrl?: string | undefined;
  /** Where the app is served when no host framework says so. */
  basePath?: string | undefined;
}

/** The gate's options, checked and in one spelling. URLs and paths have no `/` at the end. */
export interface GateSettings {
  readonly authenticators: readonly Authenticator[];
  readonly loopbackOnly: boolean;
  readonly publicUrl: string | undefined;
  readonly agentUrl: string | undefined;
  readonly basePath: string;
  readonly allowedHosts: readonly string[];
  readonly allowedOrigins: readonly string[];
  readonly trustProxy: readonly string[];
  readonly failedSignInsPerMinute: number;
}

/** Throws at the first bad option. */
export function gateSettings(options: GateOptions & SiteOptions): GateSettings {
  const mistakes = new Mistakes();
  const settings = readSettings(options, mistakes);
  if (mistakes.found[0]) throw mistakes.found[0];
  return settings;
}

/** Reports every bad option. It loads nothing that serves HTTP, so `createApp` can call it. */
export function checkGateOptions(options: GateOptions & Pick<SiteOptions, 'agentUrl'>, complain: Complain): void {
  const mistakes = new Mistakes();
  readSettings({ ...options, basePath: undefined }, mistakes);
  for (const { where, problem } of mistakes.found) {
    complain(
      'INVALID_OPTION',
      `\`${where}\` has a value that it cannot take`,
      problem.replace(/^[a-z]+ /, (word) => word[0]!.toUpperCase() + word.slice(1)),
    );
  }
}

function readSettings(options: GateOptions & SiteOptions, mistakes: Mistakes): GateSettings {
  const { auth, basePath = '', failedSignInsPerMinute = 30 } = options;
  const listOf = (
    name: 'allowedHosts' | 'allowedOrigins' | 'trustProxy',
    read: (entry: string) => string,
  ): string[] => {
    const list = options[name] ?? [];
    if (TEXTS[1](list)) return list.flatMap((entry) => mistakes.attempt(() => read(entry)) ?? []);
    mistakes.add(name, 'write a list of strings.');
    return [];
  };
  checkAuth(auth, mistakes);
  if (!COUNT[1](failedSignInsPerMinute)) mistakes.add('failedSignInsPerMinute', 'write a whole number, 1 or more.');
  const allowedOrigins = listOf('allowedOrigins', listedOrigin);
  if (auth === undefined && allowedOrigins.includes('*')) {
    mistakes.add('allowedOrigins', "'*' lets every web page call this server. Set `auth`, or list the origins.");
  }
  const publicUrl = mistakes.attempt(() => baseUrlOf('publicUrl', options.publicUrl));
  return {
    authenticators: authenticatorsOf(auth),
    loopbackOnly: auth === undefined,
    publicUrl,
    agentUrl: mistakes.attempt(() => baseUrlOf('agent.publicUrl', options.agentUrl)) ?? publicUrl,
    basePath: basePath.replace(/\/$/, ''),
    allowedHosts: listOf('allowedHosts', listedHost),
    allowedOrigins,
    trustProxy: listOf('trustProxy', listedRange),
    failedSignInsPerMinute,
  };
}

export function parseHost(host: string, secure: boolean): URL | null {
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

function listedOrigin(entry: string): string {
  if (entry === '*') return entry;
  const url = URL.parse(entry);
  if (!url?.host || url.host.includes('*') || url.pathname.length > 1 || url.search || url.username) {
    badOption('allowedOrigins', `"${entry}" is no origin. Write 'https://app.example.com', with no path or wildcard.`);
  }
  // `url.origin` is 'null' for the schemes of extensions and web views.
  return `${url.protocol}//${url.host}`;
}

/** In CIDR form. */
function listedRange(entry: string): string {
  const [, address = '', prefix] = /^([^/]+)(?:\/(\d+))?$/.exec(unmapped(entry.trim())) ?? [];
  const bits = { 4: 32, 6: 128 }[isIP(address)];
  if (!bits || Number(prefix) > bits) {
    badOption('trustProxy', `"${entry}" is no address or range. Write '10.0.0.7' or '10.0.0.0/8'.`);
  }
  return `${address}/${prefix ?? bits}`;
}

/** A dual-stack socket reports an IPv4 peer as `::ffff:192.0.2.1`. */
export function unmapped(address: string): string {
  return address.startsWith('::ffff:') && address.includes('.') ? address.slice(7) : address;
}
