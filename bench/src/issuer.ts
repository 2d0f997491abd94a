import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { INFO } from './work.js';

const { publicKey, privateKey } = await generateKeyPair('RS256');
const keys = JSON.stringify({ keys: [await exportJWK(publicKey)] });
const server = createServer((_req, res) => res.setHeader('content-type', 'application/json').end(keys));
await once(server.listen(0, '127.0.0.1').unref(), 'listening');

/** An authorization server, as far as its keys go. */
export const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

export async function credentialsOf(caller: number): Promise<{ authorization: string }> {
  const claims = new SignJWT({ iss: issuer, aud: INFO.name, sub: `user-${caller}`, scope: 'read' });
  const token = await claims.setProtectedHeader({ alg: 'RS256' }).setExpirationTime('1h').sign(privateKey);
  return { authorization: `Bearer ${token}` };
}
