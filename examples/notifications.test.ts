import { expect, test } from 'vitest';
import { serve } from '../test/support/apps.js';
import { connect } from '../test/support/clients.js';
import { Stock } from './notifications.js';

test('a sale updates its item and the total', async () => {
  const { call, subscribe, notifications } = await connect('v2 in 2026', await serve({ services: [new Stock()] }));
  await subscribe('stock://items/mug', 'stock://total');
  await call('sell', { item: 'mug' });
  await expect
    .poll(() => notifications.flatMap(({ params }) => params.uri ?? []))
    .toEqual(['stock://items/mug', 'stock://total']);
});
