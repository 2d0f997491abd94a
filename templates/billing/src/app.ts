import { createApp, type App } from 'placard';
import { readConfig, type Config } from './config.js';
import { billingOptions } from './options.js';

export const config: Config = readConfig();

/** Loading this opens no port and no file, so the `placard` command and other servers can import it. */
export const app: App = createApp(billingOptions(config));
