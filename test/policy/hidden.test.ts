// Ways in which a hidden handler could differ from a missing one that the generated cases cannot set up.
import { Completion, Prompt, Tool } from 'placard';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { serve } from '../support/apps.js';
import { modern } from '../support/wire.js';

const never = () => false;

async function expectAlike(url: string, params: object = {}) {
  const answerTo = async (name: string) => {
    const { status, error } = await modern(url, 'tools/call', { name, ...params });
    return JSON.stringify([status, error]).replace(name, '');
  };
  expect(await answerTo('secret')).toBe(await answerTo('absent'));
}

class Vault {
  entered = false;
  release = () => {};

  @Tool({ visible: never })
  secret() {}

  @Tool()
  hold() {
    this.entered = true;
    return new Promise<void>((resolve) => (this.release = resolve));
  }
}

test('while the server is too busy for any call', async () => {
  const vault = new Vault();
  const { url } = await serve({ services: [vault], limits: { maxConcurrentCalls: 1 } });
  const holding = modern(url, 'tools/call', { name: 'hold' });
  await expect.poll(() => vault.entered).toBe(true);
  expect((await modern(url, 'tools/call', { name: 'hold' })).status).toBe(503);
  await expectAlike(url);
  vault.release();
  await holding;
});

test('in a later round, on a server that has no store to look in', async () => {
  vi.stubEnv('NODE_ENV', 'production');
  onTestFinished(() => void vi.unstubAllEnvs());
  const { url } = await serve({ services: [new Vault()], store: undefined });
  await expectAlike(url, { requestState: `${'0'.repeat(32)}.1` });
});

test.each([{ visible: never }, { transports: ['stdio'] }])(
  'a completion with %o leaves its prompt as if it had none',
  async (guards) => {
    const input = z.object({ tone: z.enum(['kind', 'firm']) });
    class Letters {
      @Prompt({ input })
      guarded() {
        return '';
      }

      @Prompt({ input })
      bare() {
        return '';
      }

      @Completion({ prompt: 'guarded', argument: 'tone', ...guards })
      tones() {
        return ['secret'];
      }
    }
    const { url } = await serve({ services: [new Letters()] });
    const complete = async (name: string) =>
      (
        await modern(url, 'completion/complete', {
          ref: { type: 'ref/prompt', name },
          argument: { name: 'tone', value: 'k' },
        })
      ).result;
    expect((await complete('bare')).completion.values).toEqual(['kind']);
    expect(await complete('guarded')).toEqual(await complete('bare'));
  },
);
