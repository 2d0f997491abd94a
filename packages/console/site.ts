import type { App } from '../app/app.js';
import { Lazy } from '../app/lazy.js';
import { BodyError, jsonResponse, type HttpRequest, type HttpResponse } from '../http/types.js';
import { loadAssets } from './assets.js';
import { foreignRefusal, refusal, tokenRefusal } from './guard.js';
import { overviewOf } from './overview.js';
import { personaOf } from './persona.js';
import { relay } from './relay.js';
import { PERSONA_HEADER } from './wire.js';

/** Trusted Types with no policy: the page cannot turn a string into markup, even by mistake. */
const CONTENT_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "connect-src 'self'",
  "img-src 'self' data:",
  'media-src data:',
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const SAFE_HEADERS = {
  'content-security-policy': CONTENT_POLICY.join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
};

/** Answers the console's requests. What it returns never rejects. */
export function createSite(
  app: App,
  token: string,
  appUrl: string | undefined,
): (request: HttpRequest) => Promise<HttpResponse> {
  const assets = new Lazy(loadAssets);

  async function asset({ method, path }: HttpRequest): Promise<HttpResponse | undefined> {
    const found = method === 'GET' && !path.startsWith('/api/') ? (await assets.get())[path] : undefined;
    return found && { status: 200, headers: { 'content-type': found.type }, body: found.body };
  }

  async function api(request: HttpRequest): Promise<HttpResponse> {
    const callerOn = personaOf(request);
    if (!callerOn) return refusal(400, 'bad_request', `${PERSONA_HEADER} is not a caller in percent-encoded JSON`);
    if (request.path === '/api/overview') return jsonResponse(200, await overviewOf(app, callerOn, appUrl));
    if (request.path === '/api/cards') return jsonResponse(200, await app.cards({ baseUrl: appUrl }));
    return (await relay(app, request, callerOn, appUrl)) ?? refusal(404, 'not_found', 'Nothing is at this path');
  }

  async function respond(request: HttpRequest): Promise<HttpResponse> {
    try {
      return foreignRefusal(request) ?? (await asset(request)) ?? tokenRefusal(request, token) ?? (await api(request));
    } catch (err) {
      if (err instanceof BodyError) return refusal(err.status, 'bad_request', err.message);
      app.runtime.logger.error({ err }, 'The console could not answer a request');
      return refusal(500, 'internal', 'The console could not answer. The terminal says why.');
    }
  }

  return async (request) => {
    const response = await respond(request);
    return { ...response, headers: { ...response.headers, ...SAFE_HEADERS } };
  };
}
