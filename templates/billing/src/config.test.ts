import { expect, test } from 'vitest';
import { readConfig } from './config.js';

test('development needs no settings, and gets a fresh key each time', () => {
  expect(readConfig({ PORT: '' })).toMatchObject({ port: 3000, host: '127.0.0.1', sampleData: true, keyIsFresh: true });
  expect(readConfig({}).apiKey).not.toBe(readConfig({}).apiKey);
});

test('production names every missing setting', () => {
  expect(() => readConfig({ NODE_ENV: 'production', PUBLIC_URL: ' ' })).toThrow(
    /BILLING_DB.*BILLING_API_KEY.*OAUTH_ISSUER.*PUBLIC_URL/s,
  );
});

test('a wrong setting is named, and its value is not shown', () => {
  const read = () => readConfig({ PORT: 'http', BILLING_API_KEY: 'hunter2', PUBLIC_URL: 'billing:80' });
  expect(read).toThrow(/PORT.*BILLING_API_KEY.*PUBLIC_URL/s);
  expect(read).not.toThrow('hunter2');
});
