import { messageOf } from '../../core/errors.js';
import type { ToolsetOptions } from '../mcp/options.js';
import { McpToolset } from '../mcp/toolset.js';
import { isDisabled } from './entry.js';

/** `connected` means that the connection answers. It says nothing of whether the server's tools work. */
export interface ServerStatus {
  readonly name: string;
  readonly state: 'connecting' | 'connected' | 'down' | 'disabled' | 'invalid' | 'closed';
  /** Why it is not connected. */
  readonly error?: string;
}

export interface Health {
  readonly intervalMs: number;
  readonly timeoutMs: number;
}

/** One entry of a manager, with its toolset and its health check. Other settings get a new one. */
export class Supervised {
  readonly toolset: McpToolset | undefined;
  readonly #fault: string | undefined;
  #timer: NodeJS.Timeout | undefined;
  #pinging = false;

  constructor(
    readonly name: string,
    public entry: unknown,
    options: () => ToolsetOptions,
    { intervalMs, timeoutMs }: Health,
  ) {
    if (isDisabled(entry)) return;
    try {
      this.toolset = new McpToolset(options());
      this.#timer = setInterval(() => void this.#check(timeoutMs), intervalMs).unref();
    } catch (error) {
      this.#fault = messageOf(error);
    }
  }

  get status(): ServerStatus {
    const { name, toolset } = this;
    const error = this.#fault ?? toolset?.error?.message;
    return { name, state: toolset?.state ?? (error ? 'invalid' : 'disabled'), ...(error && { error }) };
  }

  async stop(): Promise<void> {
    clearInterval(this.#timer);
    await this.toolset?.close();
  }

  async #check(timeoutMs: number): Promise<void> {
    if (this.#pinging || this.toolset?.state !== 'connected') return;
    this.#pinging = true;
    // The toolset logs a failure, and replaces the connection.
    await this.toolset.ping({ timeoutMs }).catch(() => {});
    this.#pinging = false;
  }
}
