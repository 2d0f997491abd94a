// The agent that A2A's compatibility kit expects: it picks its behaviour by the start of each message id.
import { setTimeout as sleep } from 'node:timers/promises';
import { createApp, embed, link, PublicError, reply, Skill, type Context, type SkillMessage } from 'placard';
import { z } from 'zod';

const file = () => embed('file:///output.txt', 'Generated file content', { mimeType: 'text/plain' });

const RESULTS: [prefix: string, result: () => unknown][] = [
  ['tck-artifact-text', () => 'Generated text content'],
  [
    'tck-artifact-file-url',
    () => link('https://example.com/output.txt', { name: 'output.txt', mimeType: 'text/plain' }),
  ],
  ['tck-artifact-file', file],
  ['tck-artifact-data', () => ({ key: 'value', count: 42 })],
  ['tck-message-response', () => reply('Direct message response')],
  ['tck-stream-001', () => 'Stream hello from TCK'],
  ['tck-stream-002', () => undefined],
  ['tck-stream-003', () => 'Stream task lifecycle'],
  ['tck-stream-ordering', () => 'Ordered output'],
  ['tck-stream-artifact-text', () => 'Streamed text content'],
  ['tck-stream-artifact-file', file],
  ['test-resubscribe', () => sleep(4000)],
];

class Kit {
  @Skill({
    description: 'Does what the message id says',
    tags: ['test'],
    inputModes: ['text/plain', 'application/json'],
  })
  async obey({ id }: SkillMessage, ctx: Context) {
    if (id.startsWith('tck-reject-task')) throw new PublicError('rejected', { code: 'rejected' });
    if (id.startsWith('tck-input-required')) {
      let answer;
      do answer = await ctx.ask('Say more', z.object({ text: z.string() }));
      while (answer && answer.text.startsWith('TCK history message'));
    }
    if (id.startsWith('tck-stream-artifact-chunked')) {
      await ctx.artifact('chunk-1 ');
      return ctx.artifact('chunk-2', { last: true });
    }
    return (RESULTS.find(([prefix]) => id.startsWith(prefix))?.[1] ?? (() => 'Hello from TCK'))();
  }
}

export const app = createApp({
  name: 'tck-agent',
  version: '1.0.0',
  description: 'A fixture',
  services: [new Kit()],
  store: 'memory',
  logger: false,
  agent: { strictCard: true },
  a2a: {
    // The kit uses its message ids more than once.
    deduplicate: false,
    // It also sets webhooks at example.com. No name resolves here, so nothing leaves this machine.
    push: {
      allowedHosts: ['127.0.0.1'],
      lookup: (name, _options, done) => done(new Error(`${name} is not served`), []),
    },
  },
});

console.log((await app.listen({ port: Number(process.env.PORT ?? 0) })).url);
await app.grpc({ port: 0 });
