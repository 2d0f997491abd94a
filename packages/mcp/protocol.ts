import { specTypeSchemas, SUPPORTED_PROTOCOL_VERSIONS } from '@modelcontextprotocol/server';
import type {
  JSONRPCErrorResponse,
  RequestId,
  ServerCapabilities,
  SpecTypeName,
  SpecTypes,
} from '@modelcontextprotocol/server';
import { Refusal } from '../core/errors.js';
import { predicateOf } from '../core/schema/index.js';

export const MODERN_VERSION = '2026-07-28';
/** Newest first. */
export const LEGACY_VERSIONS: readonly string[] = SUPPORTED_PROTOCOL_VERSIONS;
/** The spec's assumption for a request that names none. */
export const ASSUMED_VERSION = '2025-03-26';

export const TASKS_EXTENSION = 'io.modelcontextprotocol/tasks';
export const IDEMPOTENCY_KEY_META = 'placard/idempotencyKey';
export const ERROR_META = 'placard/error';
export const HEADER_MISMATCH = -32020;

/** All are declared whatever the catalog holds now, since `app.add` may bring any. */
export const CAPABILITIES = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
  extensions: { 'io.modelcontextprotocol/ui': {} },
} satisfies ServerCapabilities;

export function errorResponse(
  id: RequestId | undefined,
  code: number,
  message: string,
  data?: unknown,
): JSONRPCErrorResponse {
  // JSON-RPC wants null where the id could not be read.
  return { jsonrpc: '2.0', id: id ?? (null as never), error: { code, message, ...(data !== undefined && { data }) } };
}

const predicates: { [Name in SpecTypeName]?: (value: unknown) => boolean } = {};

/** Whether a value fits the SDK's schema of that name, which is compiled at its first use. */
export function fits<Name extends SpecTypeName>(name: Name, value: unknown): value is SpecTypes[Name] {
  return (predicates[name] ??= predicateOf(specTypeSchemas[name]))(value);
}

/** Checks a value against the SDK's schema of that name, and returns it as it came. */
export function checked<Name extends SpecTypeName>(name: Name, value: unknown, what = 'params'): SpecTypes[Name] {
  const given = value ?? {};
  if (fits(name, given)) return given;
  const issue = specTypeSchemas[name]['~standard'].validate(given).issues![0]!;
  const path = (issue.path ?? []).map((part) => String(typeof part === 'object' ? part.key : part));
  throw new Refusal('invalid_arguments', `Invalid ${[what, ...path].join('.')}: ${issue.message}`);
}
