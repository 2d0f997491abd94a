import { Tool, type Context } from 'placard';
import { afterEach, expect, test, vi } from 'vitest';
import { tempFolder } from '../packages/store/fixtures/helpers.js';
import { serve } from './support/apps.js';
import { FORMS, modern } from './support/wire.js';

class Door {
  @Tool()
  async open(_: object, ctx: Context) {
    return { opened: await ctx.confirm('Open it?') };
  }
}

afterEach(() => void vi.unstubAllEnvs());

async function start(environment: string) {
  vi.stubEnv('NODE_ENV', environment).stubEnv('PLACARD_DATA_DIR', tempFolder());
  const { url, log } = await serve({ services: [new Door()], store: undefined });
  return {
    ask: () => modern(url, 'tools/call', { name: 'open' }, { capabilities: FORMS }),
    advice: () => log.filter(({ message }) => message.includes('`store`')).map(({ level }) => level),
  };
}

test('an app that only asks is warned once, in development, that production wants a store', async () => {
  const { ask, advice } = await start('development');
  expect(advice()).toEqual([]);
  for (const { result } of [await ask(), await ask()]) expect(result.resultType).toBe('input_required');
  expect(advice()).toEqual(['warn']);
});

test('in production it says so as it starts, and its ask fails with no yes', async () => {
  const { ask, advice } = await start('production');
  expect(advice()).toEqual(['info']);
  expect((await ask()).error.message).toContain('store is unavailable');
});
