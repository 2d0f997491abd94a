// One replica of the desk, on the store that STORE names. It tells its parent its URL, and what has run.
import { createApp } from 'placard';
import { auth, Desk } from './desk.js';

const desk = new Desk();
const app = createApp({
  name: 'desk',
  version: '1.0.0',
  description: 'A replica',
  services: [desk],
  auth: auth(),
  store: process.env.STORE,
  logger: false,
  runs: { leaseMs: 2000 },
  a2a: {
    push: { allowedHosts: ['127.0.0.1'], retryMs: 10, timeoutMs: 2000 },
    route({ text }) {
      if (text !== 'stall') return undefined;
      desk.done.push('routing');
      return process.env.STALL ? new Promise(() => {}) : 'lookup';
    },
  },
});

process.on('message', () => process.send!(desk.done));
process.on('disconnect', () => process.exit());
process.send!((await app.listen({ port: 0 })).url);
