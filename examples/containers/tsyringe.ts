import 'reflect-metadata';
import { createApp, perCall, Tool, type App } from 'placard';
import { container, inject, injectable, singleton } from 'tsyringe';
import { z } from 'zod';

@singleton()
export class Prices {
  of(sku: string): number {
    return sku.length * 100;
  }
}

@singleton()
export class Quotes {
  constructor(private readonly prices: Prices) {}

  @Tool({ description: 'Price an article', input: z.object({ sku: z.string() }), readOnly: true })
  quote({ sku }: { sku: string }): { price: number } {
    return { price: this.prices.of(sku) };
  }
}

@injectable()
export class Account {
  constructor(@inject('tenant') private readonly tenant: string) {}

  @Tool({ description: "Name the caller's account", readOnly: true })
  account(): string {
    return this.tenant;
  }
}

export function shop(): App {
  const services = [
    container.resolve(Quotes),
    perCall(Account, {
      create: ({ principal }) =>
        container
          .createChildContainer()
          .register('tenant', { useValue: principal.tenant ?? 'public' })
          .resolve(Account),
    }),
  ];
  return createApp({ name: 'shop', version: '1.0.0', description: 'Quotes and accounts', services });
}
