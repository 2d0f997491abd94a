import { EventSourceParserStream } from 'eventsource-parser/stream';
import { PERSONA_HEADER } from '../../wire.js';
import { token } from '../state/location.js';
import { persona } from '../state/persona.js';

export interface Problem {
  readonly message: string;
  readonly code?: string;
  readonly details?: unknown;
}

/** The server answered, and said no. */
export class Refused extends Error implements Problem {
  constructor(
    message: string,
    readonly code?: string,
    readonly details?: unknown,
  ) {
    super(message);
  }
}

/** The app may have done the work before the connection broke, so this must not read as a plain failure. */
export const LOST: Problem = {
  code: 'disconnected',
  message: 'The connection to the app was lost, so the outcome is unknown.',
};

export function problemOf(error: unknown): Problem {
  return error instanceof Refused ? error : LOST;
}

export interface Sending {
  readonly body?: object;
  readonly headers?: Record<string, string>;
  readonly signal?: AbortSignal;
}

function send(path: string, { body, headers, signal }: Sending): Promise<Response> {
  return fetch(path, {
    method: body ? 'POST' : 'GET',
    body: body && JSON.stringify(body),
    signal,
    headers: {
      accept: 'application/json, text/event-stream',
      authorization: `Bearer ${encodeURIComponent(token.peek())}`,
      [PERSONA_HEADER]: persona.peek(),
      ...(body && { 'content-type': 'application/json' }),
      ...headers,
    },
  });
}

async function jsonOf<T>(response: Response): Promise<T> {
  const json = (await response.json()) as { error?: unknown; error_description: string };
  if (typeof json.error === 'string') throw new Refused(json.error_description, json.error);
  return json as T;
}

export async function getJson<T>(path: string, signal?: AbortSignal): Promise<T> {
  return jsonOf<T>(await send(path, { signal }));
}

/** The messages of one response: its JSON, or each event of its stream. */
export async function* messagesOf<T>(path: string, sending: Sending): AsyncGenerator<T, void> {
  const response = await send(path, sending);
  if (!response.headers.get('content-type')?.startsWith('text/event-stream')) return yield await jsonOf<T>(response);
  const events = response.body!.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
  const reader = events.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield JSON.parse(next.value.data) as T;
  } finally {
    await reader.cancel().catch(() => {});
  }
}
