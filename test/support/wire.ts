// MCP over HTTP with no SDK between, for what the official clients hide or would never send.
export const TASKS = { extensions: { 'io.modelcontextprotocol/tasks': {} } };
export const FORMS = { elicitation: { form: {}, url: {} } };

export interface WireOptions {
  headers?: Record<string, string>;
  capabilities?: object;
  signal?: AbortSignal;
}

let lastId = 0;

export function post(url: string, body: unknown, { headers, signal }: WireOptions = {}): Promise<Response> {
  return fetch(`${url}/mcp`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...headers },
    body: typeof body === 'string' ? body : JSON.stringify(body),
    signal,
  });
}

/** The messages of a response, as they arrive. */
export async function* messagesOf(response: Response): AsyncGenerator<any> {
  if (!response.headers.get('content-type')?.includes('event-stream')) {
    const text = await response.text();
    if (text) yield JSON.parse(text);
    return;
  }
  let rest = '';
  for await (const chunk of response.body!.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop()!;
    for (const line of lines) if (line.startsWith('data: ')) yield JSON.parse(line.slice(6));
  }
}

/** The last message of a response, with its status, its headers and what came before it. */
export async function replyOf(response: Response | Promise<Response>) {
  const { status, headers } = await response;
  const messages = [];
  for await (const message of messagesOf(await response)) messages.push(message);
  const { result, error } = messages.at(-1) ?? {};
  return { status, headers, result, error, messages };
}

export function modernMessage(method: string, params: any = {}, capabilities: object = {}) {
  const envelope = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': capabilities,
  };
  return { jsonrpc: '2.0', id: ++lastId, method, params: { ...params, _meta: { ...envelope, ...params._meta } } };
}

/** Sends a 2026 request. */
export function openModern(
  url: string,
  method: string,
  params: any = {},
  options: WireOptions = {},
): Promise<Response> {
  const name = params.name ?? params.uri ?? params.taskId;
  const headers = {
    'mcp-protocol-version': '2026-07-28',
    'mcp-method': method,
    ...(name && { 'mcp-name': name }),
    ...options.headers,
  };
  return post(url, modernMessage(method, params, options.capabilities), { ...options, headers });
}

export function modern(...request: Parameters<typeof openModern>) {
  return replyOf(openModern(...request));
}

/** Opens a 2025 session. Each function can send to another URL, as a balancer would. */
export async function legacySession(
  url: string,
  { headers: own, capabilities = {} }: WireOptions = {},
  protocolVersion = '2025-11-25',
) {
  const params = { protocolVersion, capabilities, clientInfo: { name: 'wire', version: '1' } };
  const opened = await replyOf(post(url, { jsonrpc: '2.0', id: 0, method: 'initialize', params }, { headers: own }));
  const headers = {
    'mcp-session-id': opened.headers.get('mcp-session-id') ?? '',
    'mcp-protocol-version': protocolVersion,
    ...own,
  };
  const send = (message: object, to = url, options: WireOptions = {}) =>
    post(to, { jsonrpc: '2.0', ...message }, { ...options, headers: { ...headers, ...options.headers } });
  return {
    opened,
    headers,
    send,
    request: (method: string, given?: object, to = url, options?: WireOptions) =>
      replyOf(send({ id: ++lastId, method, params: given }, to, options)),
    stream: (to = url, signal?: AbortSignal) =>
      fetch(`${to}/mcp`, { headers: { ...headers, accept: 'text/event-stream' }, signal }),
  };
}
