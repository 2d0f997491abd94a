import { StoreError } from './store-error.js';

/** An "@" past the host means that the password was cut short, and its rest would be quoted in errors as a name. */
const CUT_PASSWORD = /^\w+:\/\/[^/?#]*[/?#][^=]*@/;

function checked(option: string, value: unknown, scheme: RegExp, form: string): string {
  const url = typeof value === 'string' ? value.trim().replace(/^\w+/, (name) => name.toLowerCase()) : '';
  if (!scheme.test(url)) throw new StoreError(`\`${option}\` must be a ${form} URL.`);
  // A PostgreSQL URL may have a user and no host, which means a local socket.
  if (CUT_PASSWORD.test(url) || !URL.canParse(url.replace('@/', '@localhost/'))) {
    throw new StoreError(`\`${option}\` is not a valid URL. Percent-encode any "#", "/" or "?" in its password.`);
  }
  return url;
}

export function postgresUrl(option: string, value: unknown): string {
  return checked(option, value, /^postgres(ql)?:\/\//, 'postgres://');
}

export function redisUrl(value: string): string {
  return checked('redis', value, /^(redis|valkey)s?:\/\//, 'redis:// or rediss://').replace(/^valkey/, 'redis');
}
