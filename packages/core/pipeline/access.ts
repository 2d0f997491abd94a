import type { Principal } from '../caller.js';
import type { Handler } from '../catalog/handler.js';
import { PublicError, Refusal } from '../errors.js';
import type { CallHook } from '../hooks.js';
import type { MaybePromise } from '../json.js';
import type { CompletionRequest, ListedResource } from '../options.js';
import type { Output } from '../outcome.js';
import type { Call } from './call.js';

/** What is said of a handler that does not exist, and so also of one that is hidden. */
export function unknown(kind: string, target: string): Refusal {
  return new Refusal('not_found', `Unknown ${kind}: ${target}`, kind === 'resource' ? { uri: target } : undefined);
}

export function unknownHandler({ handler, rawArgs, exchange }: Call): Refusal {
  const { kind, name, template, skill } = handler.serves ?? handler;
  if (skill && exchange.client.protocol === 'a2a') return unknown('skill', skill.id);
  return unknown(kind, handler.kind === 'resource' ? (rawArgs as string) : (template?.text ?? name));
}

/** Decides scopes, given which scopes imply which. */
export class ScopeRules {
  /** For each scope, the scopes that grant it. */
  readonly #grantedBy = new Map<string, string[]>();

  constructor(implied: Readonly<Record<string, readonly string[]>> = {}) {
    const direct = new Map(Object.entries(implied));
    for (const [wide, narrower] of direct) {
      // A Set's iterator also visits what is added on the way.
      const reached = new Set(narrower);
      for (const scope of reached) for (const next of direct.get(scope) ?? []) reached.add(next);
      for (const scope of reached) this.#grantedBy.set(scope, [...(this.#grantedBy.get(scope) ?? []), wide]);
    }
  }

  allow({ scopes: held }: Principal, needed: readonly string[]): boolean {
    return needed.every(
      (scope) => held.includes(scope) || this.#grantedBy.get(scope)?.some((wide) => held.includes(wide)),
    );
  }
}

export function servesTransport({ policy }: Handler, transport: string): boolean {
  return policy.transports?.includes(transport) ?? true;
}

async function passesVisible(call: Call): Promise<boolean> {
  try {
    for (const visible of call.handler.policy.visible) {
      if ((await visible(call.exchange.caller.principal, call.hook)) !== true) return false;
    }
    return true;
  } catch (err) {
    call.host.logger.error({ ...call.logFields, err }, 'A `visible` hook threw, so the handler is hidden');
    return false;
  }
}

/** Whether the handler exists for this caller. */
export function exists(call: Call): MaybePromise<boolean> {
  if (!servesTransport(call.handler, call.exchange.caller.transport)) return false;
  return call.handler.policy.visible.length === 0 || passesVisible(call);
}

async function objection(call: Call, { policy }: Handler, hook: CallHook, quiet = false): Promise<Refusal | undefined> {
  try {
    for (const rule of policy.authorize) {
      if ((await rule(hook)) !== true) return new Refusal('forbidden', 'You may not do this');
    }
    return undefined;
  } catch (err) {
    if (err instanceof PublicError) return new Refusal('forbidden', err.message, err.details);
    if (!quiet) call.host.logger.error({ ...call.logFields, err }, 'An `authorize` hook threw, so the call is refused');
    return new Refusal('forbidden', 'You may not do this');
  }
}

const ARGS_WERE_READ = new Error('The rule needs arguments');

/** A completion or a lister has no arguments to judge yet. A rule that refuses without reading any refuses it whole. */
async function objectionToAllItems(call: Call, target: Handler): Promise<Refusal | undefined> {
  for (const rule of target.policy.authorize) {
    let read = false;
    const stop = (): never => {
      read = true;
      throw ARGS_WERE_READ;
    };
    const args = new Proxy({}, { get: stop, has: stop, ownKeys: stop, getOwnPropertyDescriptor: stop });
    const only = { ...target, policy: { ...target.policy, authorize: [rule] } };
    const refused = await objection(call, only, { ...call.callHook, handler: target.info, args }, true);
    if (refused && !read) return refused;
  }
  return undefined;
}

export async function authorize(call: Call): Promise<void> {
  const { handler } = call;
  const refused =
    (await objection(call, handler, call.callHook)) ??
    (handler.serves && (await objectionToAllItems(call, handler.serves)));
  if (refused) throw refused;
}

async function keepAllowed<T>(
  call: Call,
  target: Handler,
  items: readonly T[],
  argsOf: (item: T) => unknown,
): Promise<T[]> {
  const kept: T[] = [];
  for (const item of items) {
    const args = await argsOf(item);
    if (args && !(await objection(call, target, { ...call.callHook, handler: target.info, args }))) kept.push(item);
  }
  return kept;
}

/** One row with a name such as `100%` must not cost every caller the whole list. */
function readable(call: Call, { template }: Handler, found: readonly ListedResource[]): ListedResource[] {
  const strays: string[] = [];
  const kept = found.filter(({ uri }) => {
    try {
      if (template?.match(uri)) return true;
    } catch {
      // Its value is one that a read would refuse.
    }
    strays.push(uri);
    return false;
  });
  if (strays.length > 0) {
    call.host.logger.error(
      { ...call.logFields, count: strays.length, example: strays[0] },
      `\`list\` returned URIs that do not fit ${template?.text}, and they were left out. Encode each value with encodeURIComponent.`,
    );
  }
  return kept;
}

/** Drops what a completion or a lister found, but the caller could not use. */
export async function authorizeItems(call: Call, target: Handler, output: Output): Promise<Output> {
  const { values } = output;
  const resources = output.resources && readable(call, target, output.resources);
  if (target.policy.authorize.length === 0) return resources ? { resources } : output;
  if (resources)
    return { resources: await keepAllowed(call, target, resources, ({ uri }) => target.template?.match(uri)) };

  const argsWith = async (value: string): Promise<unknown> => {
    const typed = { ...(call.args as CompletionRequest).arguments, [call.handler.argument!]: value };
    const checked = target.template ? undefined : await target.input?.parse(typed);
    return checked && !checked.issues ? checked.value : typed;
  };
  return { values: await keepAllowed(call, target, values ?? [], argsWith) };
}
