import { fileURLToPath } from 'node:url';
import { apiKey, createApp, Tool, type App } from 'placard';
import { z } from 'zod';

const Order = z.object({ orderId: z.string() });

export class Orders {
  @Tool({ description: 'Ship an order', input: Order, idempotencyKey: ({ orderId }) => orderId })
  ship({ orderId }: z.infer<typeof Order>): string {
    return `Shipped ${orderId} at ${new Date().toISOString()}`;
  }

  isReachable(): boolean {
    return true;
  }
}

export function ordersApp(env: NodeJS.ProcessEnv, orders = new Orders()): App {
  return createApp({
    name: 'orders',
    version: '1.0.0',
    description: 'Ships orders',
    services: [orders],
    auth: [apiKey({ header: 'X-API-Key', keys: { [env.API_KEY ?? '']: { id: 'shop' } } })],
    store: env.DATABASE_URL,
    publicUrl: env.PUBLIC_URL,
    trustProxy: env.TRUST_PROXY?.split(','),
    health: { ready: { warehouse: () => orders.isReachable() } },
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const app = ordersApp(process.env);
  process.on('SIGTERM', () => void app.close({ delay: 3000, timeout: 10_000 }).then(() => process.exit()));
  const { url } = await app.listen({ host: process.env.HOST, port: Number(process.env.PORT ?? 3000) });
  console.log(url);
}
