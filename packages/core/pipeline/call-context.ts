import type { CreateMessageResult, Root } from '@modelcontextprotocol/server';
import type { Principal } from '../caller.js';
import type { ClientInfo, Context, Locals, Log, LogLevel, Notify } from '../context.js';
import type { Json, JsonObject } from '../json.js';
import { toJson } from '../schema/index.js';
import { askForm, confirm, put, runOf, visit, waitFor } from './asks.js';
import type { Call } from './call.js';
import { toParts } from './output.js';

const LOGGER_METHODS = { debug: 'debug', info: 'info', warning: 'warn', error: 'error' } as const;
const NO_META = Object.freeze({});

/** Errors and cycles are common in log data, and must not fail the call. */
function loggable(message: string, data: Record<string, unknown> | undefined): Json {
  try {
    return data ? toJson({ message, ...withoutErrors(data) }) : message;
  } catch {
    return message;
  }
}

/** An error's text is for the server's log alone. */
function withoutErrors(data: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(data).filter(([, value]) => !(value instanceof Error)));
}

/** A client can make these fail, so one that a method does not await must not be left to end the process. */
function heeded<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}

async function detach(call: Call): Promise<boolean> {
  if (!call.exchange.takesTasks || call.handler.kind !== 'tool') return false;
  await (await runOf(call)).detach();
  call.allowTime(true);
  return true;
}

async function step(call: Call, name: string, work: () => unknown): Promise<Json | undefined> {
  const perform = async (): Promise<Json | undefined> => {
    call.assertLive();
    const result = await work();
    return result === undefined ? undefined : toJson(result);
  };
  return call.handler.resumable ? (await runOf(call)).step(name, perform) : perform();
}

async function sendChunk(call: Call, value: unknown, options: Parameters<Context['artifact']>[1]): Promise<void> {
  const { handler } = call;
  const name = options?.name ?? handler.skill?.artifact ?? handler.name;
  const chunk = { ...toParts(handler, value), name, last: options?.last === true };
  if (call.options.as === 'streamed') await (await runOf(call)).append(chunk);
  else (call.chunks ??= []).push(chunk);
}

/** Everything is a getter, so that a call pays only for what it uses and functions can be destructured. */
export class CallContext implements Context {
  readonly #call: Call;
  #locals: Locals | undefined;

  constructor(call: Call) {
    this.#call = call;
  }

  get principal(): Principal {
    return this.#call.exchange.caller.principal;
  }

  get client(): ClientInfo {
    return this.#call.exchange.client;
  }

  get transport(): string {
    return this.#call.exchange.caller.transport;
  }

  get requestId(): string {
    return this.#call.requestId;
  }

  get meta(): Context['meta'] {
    return this.#call.exchange.meta ?? NO_META;
  }

  get locals(): Locals {
    return (this.#locals ??= {} as Locals);
  }

  get signal(): AbortSignal {
    return this.#call.signal;
  }

  get idempotencyKey(): string | undefined {
    return this.#call.key;
  }

  get runId(): string {
    // A failure comes back at the first wait.
    void heeded(runOf(this.#call));
    return this.#call.runId;
  }

  get log(): Log {
    const call = this.#call;
    const at =
      (level: LogLevel): Log[LogLevel] =>
      (message, data) => {
        call.host.logger[LOGGER_METHODS[level]]({ ...data, ...call.logFields }, message);
        call.report({ type: 'log', level, data: loggable(message, data) });
      };
    return { debug: at('debug'), info: at('info'), warning: at('warning'), error: at('error') };
  }

  get notify(): Notify {
    return this.#call.host.notifier.from(this.#call);
  }

  get progress(): Context['progress'] {
    return (progress, total, message) => {
      if (!Number.isFinite(progress)) return;
      this.#call.report({ type: 'progress', progress, total: Number.isFinite(total) ? total : undefined, message });
    };
  }

  get confirm(): Context['confirm'] {
    return (message) => heeded(confirm(this.#call, message));
  }

  get ask(): Context['ask'] {
    return (message, schema, options) => heeded(askForm(this.#call, message, schema, options));
  }

  get visit(): Context['visit'] {
    return (url, message, options) => heeded(visit(this.#call, url, message, options));
  }

  get request(): Context['request'] {
    return (request, options) => {
      const kind =
        request.method !== 'elicitation/create' ? 'other' : request.params?.mode === 'url' ? 'visit' : 'form';
      return heeded(put(this.#call, { kind, request }, options?.key));
    };
  }

  get sample(): Context['sample'] {
    return (params, options) => {
      const request = { method: 'sampling/createMessage', params: toJson(params) as JsonObject } as const;
      return this.request(request, options) as Promise<CreateMessageResult>;
    };
  }

  get roots(): Context['roots'] {
    return (options) =>
      heeded(this.request({ method: 'roots/list', params: {} }, options).then(({ roots }) => roots as Root[]));
  }

  get waitFor(): Context['waitFor'] {
    return (name, schema, options) => heeded(waitFor(this.#call, name, schema, options?.timeout));
  }

  get step(): Context['step'] {
    return (name, work) => heeded(step(this.#call, name, work)) as never;
  }

  get detach(): Context['detach'] {
    return () => heeded(detach(this.#call));
  }

  get artifact(): Context['artifact'] {
    return (value, options) => {
      const call = this.#call;
      const sending = sendChunk(call, value, options);
      sending.catch((err: unknown) => {
        if (!call.abortReason) call.host.logger.warn({ ...call.logFields, err }, 'An artifact was not sent');
      });
      return sending;
    };
  }
}
