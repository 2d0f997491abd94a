// Clients that send exactly what a case writes, and keep the answer's bytes.
import { Agent, request, type IncomingHttpHeaders } from 'node:http';
import { createInterface } from 'node:readline';

export interface Answer {
  readonly status?: number | string;
  readonly headers?: IncomingHttpHeaders;
  /** The response, or what a stream began with. */
  readonly message: any;
  /** All of the answer but its date. */
  readonly bytes: string;
}

export interface Link {
  /** What has come that was no answer. */
  readonly heard: any[];
  /** Resolves to the response, or to the question or acknowledgement that comes before it. */
  request(message: any): Promise<Answer>;
  /** Sends a message that has no response. */
  tell(message: object): Promise<unknown>;
  /** Opens the way for a 2025 session's notifications. */
  stream(): Promise<unknown>;
}

export class HttpClient {
  readonly heard: any[] = [];
  readonly #agent = new Agent({ keepAlive: true });

  constructor(
    readonly url: string,
    readonly headers: Record<string, string>,
  ) {}

  /** A stream resolves at its first event, or with `atOnce` before it. */
  send(method: string, path: string, body?: unknown, more?: object, atOnce = false): Promise<Answer> {
    const headers = { 'content-type': 'application/json', ...this.headers, ...more };
    return new Promise((resolve, reject) => {
      const sent = request(this.url + path, { method, headers, agent: this.#agent }, (response) => {
        const { date: _date, ...kept } = response.headers;
        let answered = false;
        const answer = (text: string) => {
          const message = text === '' ? undefined : JSON.parse(text);
          const { statusCode: status } = response;
          if (!answered) resolve({ status, headers: kept, message, bytes: JSON.stringify([status, kept, text]) });
          else if (message) this.heard.push(message);
          answered = true;
        };
        if (kept['content-type'] === 'text/event-stream') {
          if (atOnce) answer('');
          createInterface(response)
            .on('line', (line) => line.startsWith('data: ') && answer(line.slice(6)))
            .on('close', () => answer(''))
            .on('error', reject);
        } else {
          let text = '';
          response.setEncoding('utf8').on('data', (chunk: string) => (text += chunk));
          response.on('end', () => answer(text)).on('error', reject);
        }
      });
      sent.on('error', reject).end(body === undefined ? undefined : JSON.stringify(body));
    });
  }

  close(): void {
    this.#agent.destroy();
  }
}

export class HttpLink extends HttpClient implements Link {
  async request(message: any): Promise<Answer> {
    const { method, params } = message;
    const version = params._meta?.['io.modelcontextprotocol/protocolVersion'];
    const name = params.name ?? params.uri ?? params.taskId;
    const mirrored = version && {
      'mcp-protocol-version': version,
      'mcp-method': method,
      ...(name && { 'mcp-name': name }),
    };
    const answer = await this.send('POST', '/mcp', message, mirrored);
    const session = answer.headers?.['mcp-session-id'];
    if (session) this.headers['mcp-session-id'] ??= session as string;
    return answer;
  }

  tell(message: object): Promise<Answer> {
    return this.send('POST', '/mcp', message);
  }

  stream(): Promise<Answer> {
    return this.send('GET', '/mcp', undefined, undefined, true);
  }
}

/** Stdio or an SDK transport. A request's id begins with its subject's, which is also the text of its question. */
export class DuplexLink implements Link {
  readonly heard: any[] = [];
  readonly #waiting = new Map<string, (answer: Answer) => void>();

  constructor(private readonly write: (message: object) => unknown) {}

  receive(bytes: string): void {
    const message = JSON.parse(bytes);
    const { id, method, params } = message;
    const key =
      method === 'elicitation/create'
        ? [...this.#waiting.keys()].find((each) => each.startsWith(params.message))
        : (id ?? params?._meta?.['io.modelcontextprotocol/subscriptionId']);
    const resolve = this.#waiting.get(key);
    this.#waiting.delete(key);
    if (resolve) resolve({ message, bytes });
    else this.heard.push(message);
  }

  request(message: any): Promise<Answer> {
    return new Promise((resolve) => {
      this.#waiting.set(message.id, resolve);
      this.write(message);
    });
  }

  async tell(message: object): Promise<unknown> {
    this.write(message);
    return this.request({ jsonrpc: '2.0', id: `after ${JSON.stringify(message)}`, method: 'ping' });
  }

  async stream(): Promise<void> {}
}
