import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import type { HttpRequest } from '../http/types.js';

const FORWARDING_HEADERS = [
  'forwarded',
  'via',
  'x-forwarded-for',
  'x-forwarded-host',
  'x-forwarded-port',
  'x-forwarded-prefix',
  'x-forwarded-proto',
  'x-forwarded-server',
  'x-real-ip',
  'cf-connecting-ip',
  'true-client-ip',
];

/** Whether the request comes from this machine, with no sign of having been passed on. */
export function isDirectLoopback(request: HttpRequest): boolean {
  const { peer } = request;
  if (peer === undefined || !/^(?:::1|(?:::ffff:)?127\.\d+\.\d+\.\d+)$/.test(peer)) return false;
  for (const name of FORWARDING_HEADERS) if (request.header(name) !== undefined) return false;
  return true;
}

/** What a limit counts by. One IPv6 subscriber holds a whole /64. */
export function networkOf(address: string | undefined): string {
  if (address === undefined) return 'unknown';
  if (!address.includes(':') || !ipaddr.IPv6.isValid(address)) return address;
  return `${ipaddr.IPv6.parse(address).parts.slice(0, 4).map(toHex).join(':')}::/64`;
}

const toHex = (part: number): string => part.toString(16);

/** The proxies whose word counts. */
export class Proxies {
  readonly #ranges: Record<string, [ipaddr.IPv4 | ipaddr.IPv6, number][]>;

  constructor(ranges: readonly string[]) {
    this.#ranges = { trusted: ranges.map((range) => ipaddr.parseCIDR(range)) };
  }

  trusts(address: string | undefined): boolean {
    if (address === undefined || !ipaddr.isValid(address)) return false;
    return ipaddr.subnetMatch(ipaddr.process(address), this.#ranges, 'other') === 'trusted';
  }

  /** Each proxy appends its own peer, so the client is the last entry that is no proxy. It wrote what is before. */
  clientBehind(proxy: string, forwardedFor: string | undefined): string {
    let client = proxy;
    for (const hop of forwardedFor?.split(',').reverse() ?? []) {
      // Some proxies add the port: `192.0.2.1:4711`, `[2001:db8::1]:4711`.
      const address = hop.trim().replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, '$1$2');
      if (!isIP(address) || !ipaddr.isValid(address)) break;
      client = ipaddr.process(address).toString();
      if (!this.trusts(client)) break;
    }
    return client;
  }
}
