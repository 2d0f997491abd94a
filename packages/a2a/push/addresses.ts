import { lookup as dnsLookup, type LookupAddress } from 'node:dns';
import type { LookupFunction } from 'node:net';
import ipaddr from 'ipaddr.js';

const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR('2000::/3');

/** Not loopback, private, link-local or reserved, nor an IPv6 form that can carry such an address. */
export function isPublicAddress(address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  return parsed.range() === 'unicast' && (parsed instanceof ipaddr.IPv4 || parsed.match(GLOBAL_IPV6));
}

export function isListed(url: URL, allowedHosts: readonly string[] = []): boolean {
  const port = url.port || (url.protocol === 'https:' ? '443' : '80');
  return allowedHosts.some((host) => [url.hostname, `${url.hostname}:${port}`].includes(host.trim().toLowerCase()));
}

/** Why a webhook may not have this URL, as far as that shows before its name is resolved. */
export function faultOf(text: string, allowedHosts: readonly string[] | undefined): string | undefined {
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol)) return 'must be an https URL';
  if (url.username || url.password) return 'cannot hold credentials. Put them in `authentication`';
  if (isListed(url, allowedHosts)) return undefined;
  if (url.protocol !== 'https:') return 'must be an https URL';
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const isPrivate = ipaddr.isValid(host) ? !isPublicAddress(host) : /(?:^|\.)localhost\.?$/.test(host);
  return isPrivate ? 'must be at a public address' : undefined;
}

/** Checks the very addresses that a socket is about to use, so that a name cannot change between check and use. */
export function publicOnly(lookup: LookupFunction = dnsLookup): LookupFunction {
  return (hostname, options, done) => {
    lookup(hostname, options, (error, found, family) => {
      if (error) return done(error, found, family);
      const addresses = typeof found === 'string' ? [found] : found.map(({ address }: LookupAddress) => address);
      if (addresses.every(isPublicAddress)) return done(null, found, family);
      return done(new Error(`${hostname} is not at a public address`), []);
    });
  };
}
