import { createApp, type App } from 'placard';
import { readConfig, type Config } from './config.js';
import { billingOptions } from './options.js';

export const config: Config = readConfig();

function showFreshKey(): void {
  if (!config.keyIsFresh) return;
  console.error(`Send this header with each request. The key lasts until the server stops; set BILLING_API_KEY to keep one.
  X-API-Key: ${config.apiKey}`);
}

/** Loading this opens no port and no file, so the `placard` command and other servers can import it. */
export const app: App = createApp({ ...billingOptions(config), onListen: showFreshKey });
