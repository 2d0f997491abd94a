// The app inside an Express server that has routes of its own. Run it with `npm run start:express`.
import type { AddressInfo } from 'node:net';
import express from 'express';
import { app, config } from '../src/app.js';

const site = express();
site.get('/', (_request, response) => void response.send('The rest of your site'));
site.use(app.wellKnown); // The cards belong at the root of the host.
site.use('/service', app.handler);

await app.start();
const server = site.listen(config.port, config.host, (error) => {
  if (error) throw error;
  console.log(`MCP is at http://127.0.0.1:${(server.address() as AddressInfo).port}/service/mcp`);
});

for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => void app.close().then(() => process.exit()));
