import type { LookupFunction } from 'node:net';
import type { Principal } from '../core/caller.js';
import type { MaybePromise } from '../core/json.js';
import type { SkillMessage } from '../core/skill.js';

/** A skill as the `route` hook, and a caller who must choose, are told of it. */
export interface SkillSummary {
  readonly id: string;
  readonly name: string;
  readonly description: string;
}

/**
 * Chooses among the skills that the caller can see. With `guess`, a skill that is not `readOnly` is confirmed first.
 *
 * @example
 * route: async (message, { skills }) => ({ skillId: await classify(message.text, skills), guess: true })
 */
export type RouteHook = (
  message: SkillMessage,
  choice: { readonly principal: Principal; readonly skills: readonly SkillSummary[] },
) => MaybePromise<string | { readonly skillId: string; readonly guess?: boolean } | undefined>;

/** @example push: { allowedHosts: ['hooks.internal'], maxAttempts: 5 } */
export interface PushOptions {
  /** Hosts, or `host:port`s, that may be private and may use plain HTTP. */
  allowedHosts?: readonly string[];
  /** Attempts at one notification, after which the webhook is given up. Default: 20. */
  maxAttempts?: number;
  /** The wait after a first failure. It doubles, up to 10 minutes. Default: 1000. */
  retryMs?: number;
  /** The time that one attempt may take. Default: 10,000. */
  timeoutMs?: number;
  /** Resolves webhooks' host names. What it finds is still checked. Default: `dns.lookup`. */
  lookup?: LookupFunction;
}

/** @example a2a: { route: (message) => (message.files.length > 0 ? 'scan-receipt' : undefined) } */
export interface A2aOptions {
  /** Whether a repeated message returns the first task and runs nothing. Default: true. */
  deduplicate?: boolean;
  route?: RouteHook;
  /** How long a 0.1 `tasks/send` waits before it answers `working`. Default: 2000. */
  sendWaitMs?: number;
  /** `false` turns push notifications off. */
  push?: PushOptions | false;
}

/** @example await app.grpc({ port: 50051, host: '0.0.0.0', publicUrl: 'grpc.example.com:443' }); */
export interface GrpcOptions {
  /** Default: 50051. 0 takes any free port. */
  port?: number;
  /** Default: `127.0.0.1`. */
  host?: string;
  /** The `host:port` that the cards give. Default: the bound address. */
  publicUrl?: string;
  /** A PEM key and certificate chain. Default: no TLS. */
  tls?: { key: string | Buffer; cert: string | Buffer };
}
