import type { Result } from '@modelcontextprotocol/server';
import type { Handler } from '../core/catalog/handler.js';
import { errorOf, Refusal } from '../core/errors.js';
import type { Outcome } from '../core/outcome.js';
import type { McpHost } from './host.js';
import { checked } from './protocol.js';
import type { McpRequest, Sender } from './request.js';
import { constant } from './serialize.js';

const MOST_COMPLETIONS = 100;
const REFUSED: readonly unknown[] = ['forbidden', 'not_found'];
const legacyTaskListings = new WeakMap<Handler, object>();

function listingOf(handler: Handler, { modern, noTasks }: Sender): object {
  if (modern || noTasks || !handler.task) return constant(handler.listing);
  if (!legacyTaskListings.has(handler)) {
    const taskSupport = handler.task === 'required' ? 'required' : 'optional';
    legacyTaskListings.set(handler, constant({ ...handler.listing, execution: { taskSupport } }));
  }
  return legacyTaskListings.get(handler)!;
}

function page<T>(
  host: McpHost,
  request: McpRequest,
  field: string,
  all: readonly T[],
  show: (item: T) => object,
): Result {
  const { cursor = '0' } = checked('PaginatedRequestParams', request.message.params);
  if (!/^\d{1,9}$/.test(cursor)) throw new Refusal('invalid_arguments', 'Unknown cursor');
  const start = Number(cursor);
  const end = start + host.limits.pageSize;
  return { [field]: all.slice(start, end).map(show), ...(end < all.length && { nextCursor: String(end) }) };
}

export function listOf(
  field: string,
  index: 'tools' | 'prompts' | 'templates',
): (host: McpHost, request: McpRequest) => Promise<Result> {
  return async (host, request) => {
    const shown = await host.pipeline.listed(host.catalog()[index].values(), request);
    return page(host, request, field, shown, (handler) => listingOf(handler, request.sender));
  };
}

export async function listResources(host: McpHost, request: McpRequest): Promise<Result> {
  const { pipeline } = host;
  const { resources, templates, router } = host.catalog();
  const entries = (await pipeline.listed(resources.values(), request)).map(({ listing }): object => constant(listing));
  const listers = await pipeline.listed(
    [...templates.values()].flatMap(({ lister }) => lister ?? []),
    request,
  );
  // One at a time, so that a single request takes a single place in the workload.
  for (const lister of listers.filter((each) => pipeline.hasScopes(each, request.caller))) {
    const { output, failure } = (await pipeline.call(lister, {}, request)) as Outcome;
    if (failure && !REFUSED.includes(failure.kind)) throw errorOf(failure);
    // A URI that a more specific handler serves is under that handler's policy.
    for (const item of output?.resources ?? [])
      if (router.route(item.uri)?.id === lister.serves?.id) entries.push(item);
  }
  return page(host, request, 'resources', entries, (entry) => entry);
}

export async function complete(host: McpHost, request: McpRequest): Promise<Result> {
  const { pipeline } = host;
  const { ref, argument, context } = checked('CompleteRequestParams', request.message.params);
  const { prompts, templates, resources } = host.catalog();
  const [kind, name] = ref.type === 'ref/prompt' ? ['prompt', ref.name] : ['resource', ref.uri];
  const target = kind === 'prompt' ? prompts.get(name) : (templates.get(name) ?? resources.get(name));
  if (!target) throw pipeline.missing(kind, name, request);

  const written = target.completions?.get(argument.name);
  const completion = written?.standIn && !(await pipeline.reveals(written, request)) ? written.standIn : written;
  if (!completion) {
    await pipeline.screen(target, name, request);
    return { completion: { values: [], total: 0, hasMore: false } };
  }
  const args = { value: argument.value, arguments: context?.arguments ?? {} };
  const { output, failure } = (await pipeline.call(completion, args, request)) as Outcome;
  if (failure) throw errorOf(failure);
  const { values = [], raw } = output;
  return (
    raw ?? {
      completion: {
        values: values.slice(0, MOST_COMPLETIONS),
        total: values.length,
        hasMore: values.length > MOST_COMPLETIONS,
      },
    }
  );
}
