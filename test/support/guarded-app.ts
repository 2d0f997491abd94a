import { request as forward } from 'node:http';
import { createApp, Service, Tool, type AppOptions, type Context } from 'placard';
import { onTestFinished } from 'vitest';
import { loopbackServer } from './loopback.js';

@Service()
class Desk {
  refunds = 0;

  @Tool({ description: 'Say who is calling', readOnly: true })
  async whoAmI(_args: unknown, ctx: Context) {
    // Lets concurrent calls overlap.
    await new Promise(setImmediate);
    return ctx.principal.id;
  }

  @Tool({ description: 'Refund', scopes: ['billing:read', 'billing:write'] })
  refund() {
    return `refund ${++this.refunds}`;
  }
}

/** A small app that lasts until the test ends. */
export function guardedApp(options: Partial<AppOptions> = {}) {
  const app = createApp({
    name: 'desk',
    version: '1.0.0',
    description: 'A desk',
    services: [new Desk()],
    store: 'memory',
    logger: false,
    ...options,
  });
  onTestFinished(() => app.close());
  return app;
}

/** A proxy that passes on only what is below `prefix`, and takes the prefix off. Set `upstream` before using it. */
export async function strippingProxy(prefix: string) {
  const { url } = await loopbackServer((request, response) => {
    if (!request.url!.startsWith(`${prefix}/`)) return void response.writeHead(404).end();
    const { host, ...sent } = request.headers;
    const chain = [sent['x-forwarded-for'] ?? [], request.socket.remoteAddress!].flat().join(', ');
    const headers = { ...sent, 'x-forwarded-host': host, 'x-forwarded-for': chain };
    const onward = forward(
      proxy.upstream + request.url!.slice(prefix.length),
      { method: request.method, headers },
      (answer) => {
        response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
        answer.pipe(response);
      },
    );
    request.pipe(onward).on('error', () => response.destroy());
    response.on('close', () => onward.destroy());
  });
  const proxy = { url: url + prefix, upstream: '' };
  return proxy;
}
