import { signal, type Signal } from '@preact/signals';

const MOST_RECORDS = 300;
const MOST_REPLIES = 100;

/** One request with what came back, or one notification that no request asked for. */
export interface Traffic {
  readonly id: number;
  readonly at: Date;
  readonly protocol: 'MCP' | 'A2A';
  readonly method: string;
  readonly target: string;
  readonly caller: string;
  readonly message: unknown;
  readonly replies: Signal<readonly unknown[]>;
  readonly outcome: Signal<'pending' | 'ok' | 'error' | 'cancelled' | 'notification'>;
}

export const traffic = signal<readonly Traffic[]>([]);
export const unseenNotifications = signal(0);
let lastId = 0;

export function record(
  fields: Pick<Traffic, 'protocol' | 'method' | 'target' | 'caller' | 'message'>,
  outcome: 'pending' | 'notification',
): Traffic {
  const added: Traffic = { ...fields, id: ++lastId, at: new Date(), replies: signal([]), outcome: signal(outcome) };
  traffic.value = [added, ...traffic.peek().slice(0, MOST_RECORDS - 1)];
  if (outcome === 'notification') unseenNotifications.value = unseenNotifications.peek() + 1;
  return added;
}

export function recordReply({ replies }: Traffic, reply: unknown): void {
  replies.value = [...replies.peek().slice(1 - MOST_REPLIES), reply];
}
