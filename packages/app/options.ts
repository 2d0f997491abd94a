import type { A2aOptions } from '../a2a/options.js';
import type { GateOptions } from '../auth/index.js';
import type { AgentInfo } from '../cards/agent-card.js';
import type { AppInfo } from '../cards/publisher.js';
import type { MapError } from '../core/hooks.js';
import type { Logger } from '../core/logger.js';
import type { Guards, RateLimit } from '../core/options.js';
import type { AuditHook } from '../core/pipeline/audit.js';
import type { StoreOption } from '../store/index.js';
import type { HealthOptions } from './health.js';

export const DEFAULT_LIMITS = {
  /** Of one message, on any transport. */
  maxBodyBytes: 4 * 1024 * 1024,
  /** How deep the JSON of one message may nest. */
  maxDepth: 64,
  /** Of the HTTP bodies over 16 KiB that one process is reading. More are refused. */
  maxBufferedBytes: 256 * 1024 * 1024,
  /** HTTP requests whose response has not begun, in one process. More are refused. */
  maxPendingRequests: 20_000,
  /** Calls that work at once, in one process. More are refused. */
  maxConcurrentCalls: 1000,
  /** Calls that wait for an answer or a signal, in one process. */
  maxParked: 10_000,
  maxParkedPerCaller: 100,
  /** Open notification streams, in one process. */
  maxSubscriptions: 20_000,
  maxSubscriptionsPerCaller: 1000,
  /** Entries in one page of an MCP list. */
  pageSize: 500,
};

export const DEFAULT_RUNS = {
  /** How long a finished task, and an idempotency key, are kept. */
  retentionMs: 24 * 60 * 60 * 1000,
  /** How long a question waits for its answer. */
  askTimeoutMs: 10 * 60 * 1000,
  /** The time that a task may work, unless its service or handler says otherwise. */
  taskTimeoutMs: 60 * 60 * 1000,
  /** How long a process may be silent before another takes over its runs. */
  leaseMs: 15_000,
};

export const DEFAULT_TIMEOUT_MS = 60_000;
export const DEFAULT_REQUESTS_PER_MINUTE = 6000;

export interface AppOptions<Services extends readonly object[] = readonly object[]>
  extends AppInfo, Guards, GateOptions {
  /** Instances of decorated classes, or what `configure`, `perCall` and `mount` return. */
  services: Services;
  /** Tells a client's model how to use the server. */
  instructions?: string;
  /** The path under which `listen`, `fetch` and a bare node:http server serve the app. */
  basePath?: string;
  /** For each scope, the scopes that it also grants: `{ 'billing:write': ['billing:read'] }`. */
  impliedScopes?: Readonly<Record<string, readonly string[]>>;
  /** Counts every request of a caller. Default: 6,000 a minute, in each process. */
  rateLimit?: RateLimit;
  limits?: Partial<typeof DEFAULT_LIMITS>;
  runs?: Partial<typeof DEFAULT_RUNS>;
  /** `'memory'`, a SQLite file's path, or PostgreSQL. Unset: a SQLite file in the user's data folder, but not in production. */
  store?: StoreOption;
  /** A Redis or Valkey URL, for the event bus and the rate limits. */
  redis?: string;
  /** Your own checks for `/healthz` and `/readyz`. `false` serves neither. */
  health?: HealthOptions | false;
  /** How the A2A agent describes itself. Default: as the app does. */
  agent?: AgentInfo;
  a2a?: A2aOptions;
  mapError?: MapError;
  /** Sees every call and every refusal. */
  audit?: AuditHook;
  /** Runs when `listen` has opened its port, also under `placard dev` and `placard serve`. */
  onListen?: (address: { url: string; port: number }) => unknown;
  /** Default: JSON lines on stderr. `false` logs nothing. */
  logger?: Logger | false;
}

/** Defaults stand where an option is absent or `undefined`. */
export function withDefaults<T extends object>(defaults: T, given: Partial<T> | undefined): T {
  return { ...defaults, ...Object.fromEntries(Object.entries(given ?? {}).filter(([, value]) => value !== undefined)) };
}
