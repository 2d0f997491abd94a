import { harness } from 'placard/testing';
import { expect, test } from 'vitest';
import { options } from './services.js';

test('each shop has its prefix, its locals and the mapped error', async () => {
  const shops = harness(options);
  expect([await shops.callTool('eu_price'), await shops.callTool('us_price')]).toEqual(['12 EUR', '12 USD']);
  await expect(shops.callTool('eu_order')).rejects.toMatchObject({
    message: 'Sold out',
    code: 'sold_out',
    retryable: true,
  });
});
