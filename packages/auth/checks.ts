import { isRecord } from '../core/json.js';

export class BadOption extends TypeError {
  constructor(
    readonly where: string,
    readonly problem: string,
  ) {
    super(`${where}: ${problem}`);
  }
}

export function badOption(where: string, problem: string): never {
  throw new BadOption(where, problem);
}

/** Runs checks that throw, so that one mistake does not hide the next. */
export class Mistakes {
  readonly found: BadOption[] = [];

  add(where: string, problem: string): void {
    this.found.push(new BadOption(where, problem));
  }

  /** What `read` gives, or `undefined` if it finds a mistake. */
  attempt<T>(read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof BadOption)) throw error;
      this.found.push(error);
      return undefined;
    }
  }

  /** A misspelt `audience` or `principal` would otherwise let in callers that it was meant to keep out or apart. */
  onlyKnown(maker: string, options: unknown, known: readonly string[]): void {
    if (Object.keys(isRecord(options) ? options : {}).every((name) => known.includes(name))) return;
    // The name is not quoted: in `apiKey({ [secret]: … })` it is a secret.
    this.add(`${maker}()`, `it has an unknown option. Use only: ${known.join(', ')}.`);
  }
}

/** Whether a value is missing, or is what an unset environment variable becomes in a string. */
export function isUnset(value: unknown): boolean {
  return typeof value !== 'string' || ['', 'undefined', 'null'].includes(value.trim());
}

/** `hostname` is as `URL` gives it: in lower case, and an IPv6 address in brackets. */
export function isLoopbackName(hostname: string): boolean {
  return /^(?:(?:[a-z0-9-]+\.)*localhost|127(?:\.\d{1,3}){3}|\[::1\])$/.test(hostname);
}

/** The value is never quoted in the error, since a URL may hold a password. */
export function webUrl(where: string, value: unknown): URL {
  if (value && typeof value !== 'string') badOption(where, 'write the URL as a string.');
  if (isUnset(value)) badOption(where, 'it is empty. Is its environment variable set?');
  const url = URL.parse(String(value));
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.hash) {
    badOption(where, 'write a whole URL such as https://example.com, with no user name or fragment.');
  }
  return url;
}

/** A URL that keys and tokens may travel to. */
export function secureUrl(where: string, value: unknown): URL {
  const url = webUrl(where, value);
  if (url.protocol === 'http:' && !isLoopbackName(url.hostname)) {
    badOption(where, `${url.origin} is not encrypted. Use https; http is for loopback only.`);
  }
  return url;
}

export function checkHeaderName(where: string, header: unknown): void {
  if (typeof header !== 'string' || !/^[\w!#$%&'*+.^`|~-]+$/.test(header)) {
    badOption(where, "write the name of a header, such as 'X-API-Key'.");
  }
}

export function checkCacheMs(where: string, cacheMs: number | undefined): void {
  if (cacheMs !== undefined && !(Number.isFinite(cacheMs) && cacheMs >= 0)) {
    badOption(where, 'write a number of milliseconds, or 0 to check every request.');
  }
}

/** RFC 6749, section 3.3. It also keeps a scope from ending the quoted string of a challenge. */
export function isScope(scope: string): boolean {
  return /^[!#-[\]-~]+$/.test(scope);
}
