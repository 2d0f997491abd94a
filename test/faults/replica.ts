// One replica: its arguments are a folder and its options as JSON. Its first line of output is its base URL.
import { apiKey, createApp, type App } from 'placard';
import { Bank } from './bank.js';
import { CLERKS } from './clerks.js';

const [folder, json] = process.argv.slice(2);
const { close, ...options } = JSON.parse(json!);
const app: App = createApp({
  name: 'bank',
  version: '1.0.0',
  description: 'Refunds and payouts',
  services: [new Bank(folder!, () => app)],
  auth: [
    apiKey({ header: 'X-API-Key', keys: Object.fromEntries(CLERKS.map((key, n) => [key, { id: `clerk-${n}` }])) }),
  ],
  a2a: { push: { allowedHosts: ['127.0.0.1'], retryMs: 10 } },
  ...options,
});
process.on('SIGTERM', () => void app.close(close).then(() => process.exit()));
console.log((await app.listen({ port: 0 })).url);
