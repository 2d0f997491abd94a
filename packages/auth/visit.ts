/** A request that passed the screen. */
export interface Visit {
  /** The app's URL as clients know it, with no `/` at the end. */
  readonly baseUrl: string;
  readonly agentBaseUrl: string;
  /** The client's address: the peer's, or what a trusted proxy reports. */
  readonly address: string | undefined;
  /** Whether the client is known to be on this machine. */
  readonly local: boolean;
  /** CORS headers to add to the response. The object is shared, so copy from it. */
  readonly headers: Record<string, string> | undefined;
  /** Whether the options and the socket settle the URLs, so that the client had no say in them. */
  readonly settled: boolean;
}

export type HttpTransport = 'http' | 'a2a';

export const ENDPOINTS = { http: '/mcp', a2a: '/a2a' } as const;

export function baseOf(visit: Visit, transport: HttpTransport): string {
  return transport === 'a2a' ? visit.agentBaseUrl : visit.baseUrl;
}
