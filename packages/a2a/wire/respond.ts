import { setTimeout as sleep } from 'node:timers/promises';
import { EventStream } from '../../http/event-stream.js';
import type { HttpResponse } from '../../http/types.js';
import type { AgentCall } from '../call.js';
import { rpcErrorOf, type RpcError } from './faults.js';

const CONGESTION_POLL_MS = 20;
/** A reader that takes nothing for this long is cut off. It can subscribe again. */
const STALLED_MS = 30_000;

interface Envelope {
  readonly result?: unknown;
  readonly error?: unknown;
}

/** How one binding writes what the SDK's JSON-RPC transport gives. */
export interface Writer {
  result(result: unknown): HttpResponse;
  events(result: unknown): unknown[];
  error(error: RpcError): HttpResponse;
}

async function pump(
  stream: EventStream,
  first: Envelope,
  rest: AsyncIterable<Envelope>,
  call: AgentCall,
  writer: Writer,
): Promise<void> {
  const send = ({ result }: Envelope): void =>
    writer.events(result).forEach((event) => stream.send(JSON.stringify(event)));
  try {
    send(first);
    for await (const envelope of rest) {
      // The events are in the store, so a slow reader is waited for and holds no memory.
      for (let waited = 0; stream.congested && !call.hangup.reason; waited += CONGESTION_POLL_MS) {
        if (waited > STALLED_MS) return stream.end({ dropBacklog: true });
        await sleep(CONGESTION_POLL_MS);
      }
      send(envelope);
    }
  } catch (error) {
    stream.send(writer.error(rpcErrorOf(error, call)).body as string, 'error');
  } finally {
    stream.end();
  }
}

/** A stream's first event is awaited, so that a refusal is still an HTTP error. */
export async function respond(
  handled: Envelope | AsyncGenerator<Envelope, void>,
  call: AgentCall,
  writer: Writer,
): Promise<HttpResponse> {
  if (!(Symbol.asyncIterator in handled)) {
    return handled.error ? writer.error(rpcErrorOf(handled.error, call)) : writer.result(handled.result);
  }
  try {
    const first = await handled.next();
    const stream = new EventStream();
    void pump(stream, first.value!, handled, call, writer);
    return stream.toResponse();
  } catch (error) {
    return writer.error(rpcErrorOf(error, call));
  }
}
