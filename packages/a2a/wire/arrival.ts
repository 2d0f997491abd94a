import { ContentTypeNotSupportedError } from '@a2a-js/sdk/errors';
import type { Caller } from '../../core/caller.js';
import type { Challenge } from '../../http/refusals.js';
import type { BodyLimits, HttpRequest } from '../../http/types.js';
import { AgentCall } from '../call.js';
import type { Dialect } from '../task.js';
import { versionOf } from './faults.js';

const JSON_TYPE = /^application\/(?:a2a\+)?json\s*(?:;|$)/i;

/** An HTTP request that the gate has let in. */
export class Arrival {
  constructor(
    readonly request: HttpRequest,
    private readonly caller: Caller,
    private readonly baseUrl: string,
    readonly challenge: Challenge,
    private readonly limits: BodyLimits,
  ) {}

  version(): Dialect | undefined {
    const { request } = this;
    return versionOf(
      request.header('a2a-version') ?? (request.query && new URLSearchParams(request.query).get('A2A-Version')),
    );
  }

  /** An empty body needs no type. */
  async body(): Promise<unknown> {
    const type = this.request.header('content-type');
    if (type !== undefined && JSON_TYPE.test(type)) return this.request.json(this.limits);
    if (type === undefined && (await this.request.json(this.limits)) === undefined) return undefined;
    throw new ContentTypeNotSupportedError('The Content-Type must be application/json or application/a2a+json');
  }

  call(dialect: Dialect, followsTask = false): AgentCall {
    return new AgentCall(this.request, this.caller, this.baseUrl, dialect, followsTask);
  }
}
