import { expect, test } from 'vitest';
import { faultOf, isPublicAddress, publicOnly } from './addresses.js';

const PRIVATE =
  '0.0.0.0 127.0.0.1 10.1.2.3 172.16.0.1 192.168.0.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255 198.18.0.1 ' +
  ':: ::1 fe80::1 fd00::1 fec0::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1 ff02::1 nonsense';

test('tells public addresses from all others', () => {
  expect(PRIVATE.split(' ').filter(isPublicAddress)).toEqual([]);
  expect(['93.184.216.34', '2606:2800:220:1::1', '::ffff:93.184.216.34'].every(isPublicAddress)).toBe(true);
});

test.each([
  ['https://example.com/hook', undefined],
  ['http://example.com/', 'https'],
  ['ftp://hooks.internal/', 'https'],
  ['https://user:pass@example.com/', 'credentials'],
  ['https://0x7f.1/', 'public'],
  ['https://2130706433/', 'public'],
  ['https://[::ffff:7f00:1]/', 'public'],
  ['https://a.LOCALHOST./', 'public'],
  ['http://hooks.internal/', undefined],
  ['http://hooks.internal.example.com/', 'https'],
  ['http://10.0.0.1:8080/', undefined],
  ['https://10.0.0.1/', 'public'],
])('%s has the fault %s', (url, fault) => {
  expect(faultOf(url, ['Hooks.Internal', '10.0.0.1:8080'])?.match(/https|credentials|public/)?.[0]).toBe(fault);
});

test('one private address among those of a name refuses it', async () => {
  const resolve = (...addresses: string[]) =>
    new Promise((told) => {
      const found = addresses.map((address) => ({ address, family: 4 }));
      publicOnly((_name, _options, done) => done(null, found))('hooks.test', { all: true }, (error) =>
        told(error?.message),
      );
    });
  expect(await resolve('93.184.216.34')).toBeUndefined();
  expect(await resolve('93.184.216.34', '10.0.0.1')).toBe('hooks.test is not at a public address');
});
