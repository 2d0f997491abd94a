import express, { type Express } from 'express';
import type { App } from 'placard';
import type { Transport } from 'placard/sdk';

export async function onItsOwnPort(app: App, port: number): Promise<string> {
  const { url } = await app.listen({ port });
  return `${url}/mcp`;
}

export function insideExpress(app: App): Express {
  return express().use(app.wellKnown).use('/billing', app.handler);
}

export function onAWebRuntime(app: App): { fetch: App['fetch'] } {
  return { fetch: app.fetch };
}

export async function onAnSdkTransport(app: App, transport: Transport): Promise<void> {
  await app.connect(transport, { name: 'socket', principal: { id: 'desk', scopes: ['billing:read'] } });
}
