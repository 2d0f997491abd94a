import type { Caller } from '../caller.js';
import type { Handler, NamedRateLimit } from '../catalog/handler.js';
import { errorOf, INTERRUPTED, Refusal, type Failure } from '../errors.js';
import type { Exchange } from '../exchange.js';
import type { Hook, MapError } from '../hooks.js';
import type { Outcome } from '../outcome.js';
import type { ActiveRun, CallOptions, RunView } from '../run.js';
import { describeIssues, toJson } from '../schema/index.js';
import { recordCall, runOperation } from '../telemetry/calls.js';
import { telemetry, type Carrier } from '../telemetry/index.js';
import { authorize, exists, servesTransport, unknown, unknownHandler, type ScopeRules } from './access.js';
import type { Auditor } from './audit.js';
import { Call, type CallHost, type CallListener } from './call.js';
import { dispose, execute } from './execute.js';
import { failureOfCall, toFailure } from './failures.js';
import { keyOf } from './idempotency.js';
import type { RateLimits } from './limits.js';

export interface PipelineOptions {
  readonly appName: string;
  readonly host: CallHost;
  readonly scopes: ScopeRules;
  readonly auditor: Auditor;
  readonly rateLimits: RateLimits;
  /** Counts every request, whatever it asks for. */
  readonly requestLimit: NamedRateLimit | undefined;
  readonly mapError: MapError | undefined;
}

const NO_OPTIONS: CallOptions = {};
const JOINED: Outcome = { output: {} };

/**
 * The one road of every call, on every protocol:
 * limit → policy → validate input → authorize → middleware → method → validate output → map errors.
 */
export class Pipeline {
  readonly #active = new Set<Call>();
  readonly #ended: CallListener['ended'] = (call, { failure }) => {
    this.#active.delete(call);
    this.options.auditor.call(call, failure);
    const observer = telemetry();
    if (observer) recordCall(observer, call);
  };

  constructor(private readonly options: PipelineOptions) {}

  /** Counts one request against the app's rate limit. A translator calls it before anything else. */
  async enter(caller: Caller, target: string): Promise<void> {
    const { requestLimit, rateLimits, auditor } = this.options;
    if (!requestLimit) return;
    try {
      await rateLimits.consume(requestLimit, caller);
    } catch (error) {
      if (error instanceof Refusal) auditor.refusal(caller, error, target);
      throw error;
    }
  }

  /** The refusal for something that the catalog does not have. */
  missing(kind: string, target: string, exchange: Exchange): Refusal {
    return this.refuse(unknown(kind, target), target, exchange);
  }

  /** Audits a translator's own refusal, and returns it. */
  refuse(refusal: Refusal, target: string, exchange: Exchange): Refusal {
    this.options.auditor.request(exchange, refusal, target);
    return refusal;
  }

  /** What a caller may be told of an error that came up outside a call. */
  failureOf(error: unknown): Failure {
    return toFailure(error, this.options.host.logger);
  }

  /** Resolves to the outcome, or to the run that the call became or joined. It never rejects. */
  call(handler: Handler, args: unknown, exchange: Exchange, options = NO_OPTIONS): Promise<Outcome | RunView> {
    const { host } = this.options;
    const call = new Call(host, handler, args, exchange, options);
    return new Promise((deliver) => {
      try {
        host.workload.admit();
      } catch (error) {
        return deliver(this.#turnAway(call, error));
      }
      call.begin({ deliver, ended: this.#ended });
      telemetry()?.annotate({ 'placard.request.id': call.requestId });
      void (options.as ? this.#driveRun(call) : this.#drive(call));
    });
  }

  /** Starts a stored run's method again, for the caller that started it, if the policy still allows. */
  resume(call: Call, run: ActiveRun, trace: Carrier = {}): void {
    this.options.host.workload.rejoin();
    call.begin({ deliver: () => {}, ended: this.#ended }, run);
    void this.#driveRun(call, trace);
  }

  /** For an app that can wait no longer. */
  interruptAll(): void {
    for (const call of this.#active) call.stop('interrupted', INTERRUPTED);
  }

  /** Applies the whole policy to a call without making it: for a later round, a task's status or a subscription. */
  async permit(handler: Handler, args: unknown, exchange: Exchange): Promise<void> {
    const call = this.#probe(handler, args, exchange);
    await this.#check(call, () => this.#permit(call));
  }

  /** The same question, for what the caller did not ask for by name, so that a no is no refusal. */
  allows(handler: Handler, args: unknown, exchange: Exchange): Promise<boolean> {
    return this.#permit(this.#probe(handler, args, exchange)).then(
      () => true,
      () => false,
    );
  }

  /** Applies the part of the policy that needs no arguments. */
  async screen(handler: Handler, args: unknown, exchange: Exchange): Promise<void> {
    const call = this.#probe(handler, args, exchange);
    await this.#check(call, () => this.#screen(call, false));
  }

  /** What a caller is shown: what it may use, and what it could use after asking for more scopes. */
  async listed(handlers: Iterable<Handler>, exchange: Exchange): Promise<Handler[]> {
    const { caller } = exchange;
    const shown: Handler[] = [];
    for (const handler of handlers) {
      if (!servesTransport(handler, caller.transport) || !(caller.canStepUp || this.hasScopes(handler, caller)))
        continue;
      if (handler.policy.visible.length === 0 || (await exists(this.#probe(handler, undefined, exchange))))
        shown.push(handler);
    }
    return shown;
  }

  /** Whether the handler exists for this caller. */
  async reveals(handler: Handler, exchange: Exchange): Promise<boolean> {
    return exists(this.#probe(handler, undefined, exchange));
  }

  hasScopes({ policy }: Handler, { principal }: Caller): boolean {
    return this.options.scopes.allow(principal, policy.scopes);
  }

  /** What a hook is given when it runs outside a call. */
  hookFor(handler: Handler, exchange: Exchange): Hook {
    return this.#probe(handler, undefined, exchange).hook;
  }

  /** A busy server must not show that a hidden handler exists, by having no room for it. */
  async #turnAway(call: Call, error: unknown): Promise<Outcome> {
    const failure = this.failureOf((await exists(call)) ? error : unknownHandler(call));
    this.options.auditor.call(call, failure);
    return { failure };
  }

  #probe(handler: Handler, args: unknown, exchange: Exchange): Call {
    return new Call(this.options.host, handler, args, exchange, NO_OPTIONS);
  }

  async #permit(call: Call): Promise<void> {
    const { policy, template } = call.handler;
    await this.#screen(call, false);
    if (policy.authorize.length > 0) await this.#prepare(call).finally(() => dispose(call, undefined));
    else template?.match(call.rawArgs as string);
  }

  async #check(call: Call, check: () => Promise<void>): Promise<void> {
    try {
      await check();
    } catch (error) {
      const failure = await failureOfCall(call, error, this.options.mapError);
      this.options.auditor.call(call, failure);
      throw errorOf(failure);
    }
  }

  /** A handler's own limits come after `visible`, or a 429 would show that it exists. */
  async #screen(call: Call, counted: boolean): Promise<void> {
    const { handler } = call;
    const { caller } = call.exchange;
    const existence = exists(call);
    if (existence !== true && !(await existence)) throw unknownHandler(call);
    if (counted)
      for (const limit of handler.policy.rateLimits) await this.options.rateLimits.consume(limit, caller, call.hook);
    if (this.hasScopes(handler, caller)) return;
    const { scopes } = handler.policy;
    throw new Refusal('insufficient_scope', `This needs the scopes: ${scopes.join(' ')}`, { scopes });
  }

  async #prepare(call: Call): Promise<void> {
    const { input, service, policy, serves } = call.handler;
    const parsing = input ? input.parse(call.rawArgs) : { value: call.rawArgs };
    const checked = parsing instanceof Promise ? await parsing : parsing;
    if (checked.issues) {
      const details = toJson({ issues: checked.issues.slice(0, 50) });
      throw new Refusal('invalid_arguments', `Invalid arguments: ${describeIssues(checked.issues)}`, details);
    }
    call.args = checked.value;
    if (service.perCall) call.service = await service.perCall.create(call.ctx);
    if (policy.authorize.length > 0 || serves?.policy.authorize.length) await authorize(call);
  }

  /** Resolves to false if an earlier run has the call's key or id, so that the method must not run. */
  async #claim(call: Call): Promise<boolean> {
    call.key = await keyOf(call, this.options.appName);
    if (!call.key && !call.options.as) return true;
    call.assertLive();
    return (await call.open()) !== undefined;
  }

  #driveRun(call: Call, resumedFrom?: Carrier): Promise<void> {
    const drive = (): Promise<void> => this.#drive(call);
    return telemetry()?.observe(runOperation(call, resumedFrom), drive) ?? drive();
  }

  async #drive(call: Call): Promise<void> {
    const { handler, options } = call;
    const { mapError } = this.options;
    this.#active.add(call);
    let outcome: Outcome;
    try {
      await this.#screen(call, !call.run);
      await this.#prepare(call);
      const mayJoin = !call.run && (handler.idempotencyKey ?? options.idempotencyKey ?? options.as) !== undefined;
      outcome = !mayJoin || (await this.#claim(call)) ? { output: await execute(call) } : JOINED;
    } catch (error) {
      outcome = { failure: await failureOfCall(call, error, mapError) };
    }
    if (handler.service.perCall) {
      try {
        await dispose(call, call.outcome ?? outcome);
      } catch (error) {
        const failure = await failureOfCall(call, error, mapError);
        if (!outcome.failure) outcome = { failure };
      }
    }
    if (call.outcome && call.running && !outcome.failure) {
      call.host.logger.warn(call.logFields, 'A method finished after its call was given up');
    }
    call.end(outcome);
  }
}
