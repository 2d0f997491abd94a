import type { ServerCapabilities, Transport } from '@modelcontextprotocol/server';
import type { Catalog } from '../../core/catalog/catalog.js';
import { assertNoClash } from './clashes.js';
import { listenersOf } from './listeners.js';
import { SharedLink } from './shared-link.js';
import type { AttachableServer, Guest } from './types.js';

const hosts = new WeakMap<object, WeakSet<object>>();

function capabilitiesOf({ tools, prompts, resources, templates }: Catalog): ServerCapabilities {
  return {
    ...(tools.size > 0 && { tools: {} }),
    ...(prompts.size > 0 && { prompts: {} }),
    ...(resources.size + templates.size > 0 && { resources: {} }),
    ...(prompts.size + templates.size > 0 && { completions: {} }),
  };
}

/**
 * Gives an app a share of each transport that a server connects to. That is the one place where both SDK generations
 * let a list differ by caller, and where no part of the server's own validation or error handling is in the way.
 */
export function attach(host: AttachableServer, guest: Guest): void {
  const server = 'server' in host ? host.server : host;
  const { service } = guest;
  if (typeof server.registerCapabilities !== 'function')
    throw new TypeError('`attach` takes an McpServer or a Server of the MCP SDK');
  if (server.transport) throw new Error('The server is already connected. Await `attach` before `connect`.');
  const taken = hosts.get(service) ?? new WeakSet();
  if (taken.has(server)) throw new Error('The app is already attached to this server');
  hosts.set(service, taken.add(server));
  if (guest.notify) listenersOf(guest).addHandler(guest, guest.notify);

  server.registerCapabilities(capabilitiesOf(service.host.catalog()) as never);
  const connect = server.connect.bind(server);
  server.connect = async (transport) => {
    // A second transport is for the server to refuse.
    if (server.transport) return connect(transport);
    if ('server' in host) assertNoClash(host, guest);
    new SharedLink(transport as Transport, guest).install();
    return connect(transport);
  };
}
