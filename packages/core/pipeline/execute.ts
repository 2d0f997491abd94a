import { errorOf } from '../errors.js';
import type { Middleware } from '../hooks.js';
import type { Outcome, Output } from '../outcome.js';
import { authorizeItems } from './access.js';
import type { Call } from './call.js';
import { toOutput } from './output.js';

function throughMiddleware(call: Call, index: number): unknown {
  const { policy, invoke } = call.handler;
  const middleware = policy.middleware[index];
  if (!middleware) {
    // Middleware may have waited past a time-out or a cancellation.
    call.assertLive();
    return invoke(call.service, call.args, call.ctx);
  }
  return around(call, middleware, async () => throughMiddleware(call, index + 1));
}

/** Middleware that returns nothing, as Express's and Koa's does, must not turn the outcome into an empty success. */
async function around(call: Call, middleware: Middleware, rest: () => Promise<unknown>): Promise<unknown> {
  let started: Promise<unknown> | undefined;
  let over = false;
  const next = (): Promise<unknown> => {
    const fault = started ? 'twice, but a method never runs twice for one call' : over && 'after it had returned';
    const result = fault ? Promise.reject(new Error(`Middleware called next() ${fault}`)) : (started = rest());
    // Middleware that does not await it would leave a rejection to end the process.
    result.catch(() => {});
    return result;
  };
  try {
    const own = await middleware(call.callHook, next);
    if (own !== undefined) return own;
  } finally {
    over = true;
  }
  return started ?? Promise.reject(new Error('Middleware must call next(), return a result of its own, or throw'));
}

/** middleware → method → validate output */
export async function execute(call: Call): Promise<Output> {
  const { handler } = call;
  call.assertLive();
  call.running = true;
  // A subscriber that is told before the commit reads the old row, and is never told again.
  if (handler.service.perCall?.dispose) call.heldEvents = new Map();
  const pending = toOutput(handler, await throughMiddleware(call, 0), call.rawArgs);
  const output = pending instanceof Promise ? await pending : pending;
  if (handler.serves) return authorizeItems(call, handler.serves, output);
  return call.chunks ? { ...output, chunks: call.chunks } : output;
}

/** Lets go of a service that was made for this call. With no outcome, its method did not run. */
export async function dispose(call: Call, outcome: Outcome | undefined): Promise<void> {
  const { service } = call;
  const { perCall } = call.handler.service;
  if (!perCall || !service) return;
  const error = outcome?.failure && errorOf(outcome.failure);
  try {
    await perCall.dispose?.(service, outcome?.output && call.running ? { ok: true } : { ok: false, error }, call.ctx);
  } finally {
    // Whatever the outcome: not every `dispose` undoes the work, and a needless notification costs only a read.
    const held = call.heldEvents?.values() ?? [];
    call.heldEvents = undefined;
    // The caller's answer does not wait on subscribers, or a time-out could overtake a commit.
    for (const send of held) void send();
  }
}
