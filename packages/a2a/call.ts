import { ServerCallContext } from '@a2a-js/sdk/server';
import type { Caller } from '../core/caller.js';
import type { ClientInfo } from '../core/context.js';
import type { Failure } from '../core/errors.js';
import type { Exchange } from '../core/exchange.js';
import { Hangup } from '../core/hangup.js';
import type { HttpRequest } from '../http/types.js';
import type { Dialect } from './task.js';

const clientOf = (protocolVersion: Dialect): ClientInfo => ({
  protocol: 'a2a',
  protocolVersion,
  capabilities: { elicitation: { form: {}, url: {} } },
});
const CLIENTS = { '1.0': clientOf('1.0'), '0.3': clientOf('0.3'), '0.1': clientOf('0.1') };

/** One request. The SDK's transports carry it from a binding to the agent, and it carries back what they would drop. */
export class AgentCall extends ServerCallContext {
  readonly hangup = new Hangup();
  /** The request was decoded and reached the agent. */
  arrived = false;
  /** Why the agent refused it, if not for a reason that A2A names. */
  failure: Failure | undefined;
  /** The event that is being sent is its stream's last. */
  ending = false;

  constructor(
    readonly request: Pick<HttpRequest, 'header' | 'onDisconnect'>,
    readonly caller: Caller,
    /** The agent's base URL, as this caller knows it. */
    readonly baseUrl: string,
    public dialect: Dialect,
    /** The method has one name in 0.1 and 0.3, so its task decides the dialect. */
    readonly followsTask = false,
  ) {
    super({ requestedVersion: dialect });
    // A task outlasts the request that started it.
    request.onDisconnect(() => this.hangup.fire('gone'));
  }

  exchange(meta?: Exchange['meta']): Exchange {
    const { caller, hangup } = this;
    return { caller, client: CLIENTS[this.dialect], meta, hangup, takesTasks: false, report: ignore };
  }
}

/** Progress reaches an A2A caller through the run's stored events. */
function ignore(): void {}
