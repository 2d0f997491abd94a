import { FORMS, modern, TASKS, type WireOptions } from '../support/wire.js';

/** API keys. There are many, so that a long run stays under each caller's default rate limit. */
export const CLERKS = Array.from({ length: 16 }, (_, n) => `a-test-key-of-clerk-number-${n}`);

export const signedIn = (clerk = 0) => ({ 'x-api-key': CLERKS[clerk % CLERKS.length]! });

/** A clerk's 2026 requests. */
export function clerkAt(url: string, { headers = signedIn(), signal }: WireOptions = {}) {
  const send = (method: string, params: object, capabilities: object = { ...FORMS, ...TASKS }) =>
    modern(url, method, params, { headers, capabilities, signal });
  return {
    send,
    call: (name: string, args: object = {}, more?: object) =>
      send('tools/call', { name, arguments: args, ...more }, FORMS),
    start: async (name: string, args: object): Promise<string> => {
      const { result, error } = await send('tools/call', { name, arguments: args });
      if (!result?.taskId) throw new Error(`No task was made: ${JSON.stringify(error ?? result)}`);
      return result.taskId;
    },
    task: async (taskId: string) => (await send('tasks/get', { taskId })).result,
  };
}
