import type { Outcome } from '../outcome.js';
import type { Call } from '../pipeline/call.js';
import type { Carrier, Fault, Operation, Telemetry } from './otel.js';

/** By its kind, since a handler may make up any number of codes. */
function faultOf({ failure }: Partial<Outcome> = {}): Fault | undefined {
  return failure && { type: failure.kind, message: failure.message };
}

function attributesOf({ handler }: Call): Operation<never>['attributes'] {
  return { 'placard.handler.kind': handler.kind, 'placard.handler.name': handler.name };
}

/** Work that goes on after its request has been answered. `resumedFrom` is the trace in which the run began. */
export function runOperation(call: Call, resumedFrom?: Carrier): Operation<void> {
  return {
    name: `run ${call.handler.name}`,
    kind: 'internal',
    attributes: attributesOf(call),
    details: { 'placard.request.id': call.requestId, 'placard.run.resumed': resumedFrom !== undefined },
    carrier: resumedFrom,
    detached: resumedFrom !== undefined,
    faultOf: () => faultOf(call.outcome),
  };
}

export function recordCall(telemetry: Telemetry, call: Call): void {
  const fault = faultOf(call.outcome);
  const attributes = { ...attributesOf(call), ...(fault && { 'error.type': fault.type }) };
  telemetry.record('placard.call.duration', performance.now() - call.startedAt, attributes);
}
