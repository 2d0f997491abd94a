import type { Context } from '../context.js';
import type { CompletionOptions, CompletionRequest, ResourceOptions } from '../options.js';
import { enumValues } from '../schema/index.js';
import { baseOf, type Site } from './build-handlers.js';
import type { Handler, Policy } from './handler.js';

/** A `@Completion`, waiting to be joined to what it serves. */
export interface PendingCompletion {
  readonly site: Site;
  readonly options: CompletionOptions;
}

function argumentsOf({ template, input }: Handler): readonly string[] {
  return template?.variables ?? Object.keys(input?.jsonSchema.properties ?? {});
}

/**
 * A completion or a lister takes the policy of what it serves. That handler's `authorize` judges each item instead
 * of the call; its own middleware and limit are about reading, so only the service's apply.
 */
function servingPolicy(target: Handler, service: Policy): Policy {
  return { ...target.policy, authorize: [], middleware: service.middleware, rateLimits: service.rateLimits };
}

function serving(
  site: Site,
  kind: 'completion' | 'lister',
  target: Handler,
  key: string,
  own?: CompletionOptions,
): Handler {
  const policy = servingPolicy(target, site.policy);
  const definition = own ? site.definition : { ...site.definition, overridden: [] };
  return { ...baseOf({ ...site, policy, definition }, kind, target.name, own ? [own] : [], { key }), serves: target };
}

function completionOf(site: Site, target: Handler, argument: string, pending: PendingCompletion | undefined): Handler {
  const key = `${target.id}:${argument}`;
  if (pending) {
    const own = serving(pending.site, 'completion', target, key, pending.options);
    const { visible, transports } = own.policy;
    const hidesAlone = visible !== target.policy.visible || transports !== target.policy.transports;
    return { ...own, argument, ...(hidesAlone && { standIn: completionOf(site, target, argument, undefined) }) };
  }
  const known = (target.input && enumValues(target.input.jsonSchema, argument)) ?? [];
  return {
    ...serving(site, 'completion', target, key),
    argument,
    invoke: (_instance, { value }: CompletionRequest) =>
      known.filter((candidate) => candidate.toLowerCase().startsWith(value.toLowerCase())),
  };
}

/** Gives a prompt or a template its completions, and a template its lister. */
export function withHelpers(
  site: Site,
  target: Handler,
  pending: readonly PendingCompletion[],
  list?: ResourceOptions['list'],
): Handler {
  const names = argumentsOf(target);
  for (const completion of pending) {
    const { argument } = completion.options;
    if (!names.includes(argument)) {
      const mend = names.length > 0 ? `Name one of: ${names.join(', ')}.` : 'Remove the completion.';
      completion.site.complain('UNKNOWN_ARGUMENT', `\`${target.name}\` has no argument \`${argument}\``, mend);
    } else if (pending.find((other) => other.options.argument === argument) !== completion) {
      completion.site.complain(
        'DUPLICATE_COMPLETION',
        `\`${argument}\` already has a completion`,
        'Keep one of the two.',
      );
    }
  }
  const completions = new Map(
    names.map((name) => [
      name,
      completionOf(
        site,
        target,
        name,
        pending.find(({ options }) => options.argument === name),
      ),
    ]),
  );
  if (!list) return { ...target, completions };
  const lister: Handler = {
    ...serving(site, 'lister', target, target.id),
    invoke: (service: unknown, _args, ctx: Context) => list({ service, handler: lister.info, ctx }),
  };
  return { ...target, completions, lister };
}
