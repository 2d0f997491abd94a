import { onTestFinished } from 'vitest';
import { startConsole } from '../../packages/console/index.js';
import { testApp } from '../support/apps.js';

export const TOKEN = 'test token/1';

export async function serveConsole(options: Parameters<typeof testApp>[0], port = 0) {
  const { app, log } = testApp(options);
  const running = await startConsole(app, { port, token: TOKEN });
  onTestFinished(() => running.close());
  return { app, log, ...running };
}
