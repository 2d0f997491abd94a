import type { AuthInfo, ServerNotifier } from '@modelcontextprotocol/server';
import type { Caller } from '../../core/caller.js';
import type { McpService } from '../service.js';

// These describe what the two SDK generations have in common, so that neither has to be installed for the other.

/** The SDK's low-level `Server`, 1.x or 2.x. */
export interface LowLevelServer {
  readonly transport: unknown;
  connect(transport: never): Promise<void>;
  registerCapabilities(capabilities: never): void;
}

interface Registered {
  remove(): void;
}

/** The SDK's `McpServer`, 1.x or 2.x. */
export interface HighLevelServer {
  readonly server: LowLevelServer;
  registerTool(name: string, config: never, callback: never): Registered;
  registerPrompt(name: string, config: never, callback: never): Registered;
  registerResource(name: string, uri: never, config: never, callback: never): Registered;
}

export type AttachableServer = HighLevelServer | LowLevelServer;

/** What a transport says of a message. 2.x has `request`, and 1.x `requestInfo`. */
export interface MessageExtra {
  readonly authInfo?: AuthInfo;
  readonly request?: Request;
  readonly requestInfo?: { readonly headers: Readonly<Record<string, string | string[] | undefined>> };
}

/** An app, as a guest of a server that others run. */
export interface Guest {
  readonly service: McpService;
  /** The name that `transports` knows the server by. */
  readonly transport: string;
  readonly notify: ServerNotifier | undefined;
  callerOf(authInfo: AuthInfo | undefined): Promise<Caller>;
}
