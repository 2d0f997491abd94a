import { app, config } from './app.js';

for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => void app.close().then(() => process.exit()));

if (process.argv.includes('--stdio')) {
  await app.stdio();
} else {
  const { url } = await app.listen({ port: config.port, host: config.host });
  console.log(`MCP is at ${url}/mcp`);
}
