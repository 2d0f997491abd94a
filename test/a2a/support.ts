import { randomUUID } from 'node:crypto';
import { text as readText } from 'node:stream/consumers';
import type { AppOptions } from 'placard';
import { serve } from '../support/apps.js';
import { loopbackServer } from '../support/loopback.js';
import { replyOf } from '../support/wire.js';
import { auth, Desk, KEYS, type Who } from './desk.js';

export { Desk, KEYS };

const headersOf = (who: Who | null): Record<string, string> => (who ? { 'x-api-key': KEYS[who] } : {});

export function message(said: string | object, more: object = {}) {
  return {
    messageId: randomUUID(),
    role: 'ROLE_USER',
    parts: [typeof said === 'string' ? { text: said } : { data: said }],
    ...more,
  };
}

export const skill = (skillId: string) => ({ metadata: { skillId } });
export const stateOf = (task: any): string => task.status.state.replace('TASK_STATE_', '');
export const saidBy = (task: any): string => task.status.message.parts[0].text;

/** JSON-RPC with no SDK between. */
export function wire(url: string, who: Who | null = 'clerk', headers: Record<string, string> = {}) {
  const open = (method: string, params?: unknown, signal?: AbortSignal) =>
    fetch(`${url}/a2a`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headersOf(who), ...headers },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
      signal,
    });
  const rpc = (method: string, params?: unknown) => replyOf(open(method, params));
  const result = async (method: string, params?: unknown) => {
    const answer = await rpc(method, params);
    if (answer.error)
      throw Object.assign(new Error(answer.error.message), { code: answer.error.code, status: answer.status });
    return answer.result;
  };
  const post = async (sent: object, configuration?: object) =>
    (await result('SendMessage', { message: sent, configuration })).task;
  return {
    open,
    rpc,
    result,
    post,
    send: (said: string | object, more?: object, configuration?: object) => post(message(said, more), configuration),
    answer: (task: any, said: string | object) => post(message(said, { taskId: task.id })),
    get: (task: any) => result('GetTask', { id: task.id }),
  };
}

export async function serveDesk(options: Partial<AppOptions> = {}) {
  const desk = new Desk();
  const a2a = { push: { allowedHosts: ['127.0.0.1'], retryMs: 10 } };
  const served = await serve({ services: [desk], auth: auth(), a2a, ...options });
  return { ...served, desk, ...wire(served.url) };
}

/** A webhook on this machine. It answers with `statuses` first, and then with 200. */
export async function webhook(statuses: number[] = []) {
  const received: { body: any; headers: any }[] = [];
  const hook = {
    url: '',
    received,
    attempts: 0,
    statuses,
    states: () => received.flatMap(({ body }) => (body.statusUpdate ? stateOf(body.statusUpdate) : [])),
  };
  const server = await loopbackServer(
    (req, res) =>
      void readText(req).then((body) => {
        const status = hook.statuses.shift() ?? 200;
        hook.attempts++;
        if (status === 200) received.push({ body: JSON.parse(body), headers: req.headers });
        res.writeHead(status, { location: '/elsewhere' }).end();
      }),
  );
  return Object.assign(hook, { url: `${server.url}/hook` });
}
