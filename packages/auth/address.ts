import ipaddr from 'ipaddr.js';
import type { HttpRequest } from '../http/types.js';
import { badOption } from './checks.js';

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

/** A dual-stack socket reports an IPv4 peer as `::ffff:192.0.2.1`. */
export function unmapped(address: string): string {
  return address.startsWith('::ffff:') && address.includes('.') ? address.slice(7) : address;
}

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

  constructor(entries: readonly string[]) {
    this.#ranges = { trusted: entries.map(rangeOf) };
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
      if (!isAddress(address)) break;
      client = ipaddr.process(address).toString();
      if (!this.trusts(client)) break;
    }
    return client;
  }
}

/** `ipaddr.isValid` also takes `1` and `0x7f.1`, which here are slips. */
function isAddress(text: string): boolean {
  return ipaddr.IPv4.isValidFourPartDecimal(text) || ipaddr.IPv6.isValid(text);
}

function rangeOf(entry: string): [ipaddr.IPv4 | ipaddr.IPv6, number] {
  const text = entry.trim();
  if (isAddress(text)) {
    const address = ipaddr.process(text);
    return [address, address.toByteArray().length * 8];
  }
  if (isAddress(text.split('/')[0]!) && ipaddr.isValidCIDR(text)) return ipaddr.parseCIDR(text);
  return badOption('trustProxy', `"${entry}" is no address or range. Write '10.0.0.7' or '10.0.0.0/8'.`);
}
