import { configure, createApp, PublicError, Service, Tool } from 'placard';
import type { AppOptions, Context, Middleware } from 'placard';

declare module 'placard' {
  interface Locals {
    currency: string;
  }
}

export class OutOfStock extends Error {}

const withCurrency: Middleware<Shop> = ({ service, ctx }, next) => {
  ctx.locals.currency = service.region === 'eu' ? 'EUR' : 'USD';
  return next();
};

@Service({ middleware: [withCurrency] })
export class Shop {
  constructor(readonly region: string) {}

  @Tool({ description: 'Give the price of a mug', readOnly: true })
  price(_: object, ctx: Context): string {
    return `12 ${ctx.locals.currency}`;
  }

  @Tool({ description: 'Order a mug' })
  order(): never {
    throw new OutOfStock('Bin 7 is empty');
  }
}

export const options: AppOptions = {
  name: 'shops',
  version: '1.0.0',
  description: 'Two shops',
  services: [configure(new Shop('eu'), { prefix: 'eu_' }), configure(new Shop('us'), { prefix: 'us_' })],
  mapError: (error) => {
    if (error instanceof OutOfStock) return new PublicError('Sold out', { code: 'sold_out', retryable: true });
    return undefined;
  },
};

export const app = createApp(options);
