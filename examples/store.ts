import type { Pool } from 'pg';
import { type App, createApp, Tool } from 'placard';
import { z } from 'zod';

const RefundRequest = z.object({ requestId: z.string(), amount: z.number().positive() });
type RefundRequest = z.infer<typeof RefundRequest>;

export class Refunds {
  readonly made: RefundRequest[] = [];

  @Tool({ description: 'Make a refund', input: RefundRequest, idempotencyKey: (request) => request.requestId })
  refund(request: RefundRequest): string {
    this.made.push(request);
    return `Refunded ${request.amount}`;
  }
}

const about = { name: 'refunds', version: '1.0.0', description: 'Makes each refund once' };

export function fromEnvironment(refunds: Refunds): App {
  return createApp({
    ...about,
    services: [refunds],
    store: process.env.DATABASE_URL,
    redis: process.env.REDIS_URL,
  });
}

export function onOwnPool(refunds: Refunds, pool: Pool, directUrl: string): App {
  return createApp({
    ...about,
    services: [refunds],
    store: { pool, schema: 'placard', listenUrl: directUrl },
  });
}
