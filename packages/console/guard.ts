import { digest } from '../core/digest.js';
import { jsonResponse, type HttpRequest, type HttpResponse } from '../http/types.js';

/** Any port, since a tunnel or a container may forward the console from another. */
const LOOPBACK_HOST = /^(?:localhost|127\.0\.0\.1|\[::1\])(?::\d{1,5})?$/;

export function refusal(status: number, error: string, description: string): HttpResponse {
  return jsonResponse(status, { error, error_description: description });
}

/** Turns away a name that was rebound to this machine, and every page but the console's own. */
export function foreignRefusal(request: HttpRequest): HttpResponse | undefined {
  const host = request.header('host')?.toLowerCase() ?? '';
  if (!LOOPBACK_HOST.test(host)) return refusal(403, 'forbidden', 'The console answers only at 127.0.0.1 or localhost');
  const origin = request.header('origin');
  if (origin === undefined || origin === `http://${host}`) return undefined;
  return refusal(403, 'forbidden', "Only the console's own page may call it");
}

export function tokenRefusal(request: HttpRequest, token: string): HttpResponse | undefined {
  if (digest(request.header('authorization') ?? '') === digest(`Bearer ${encodeURIComponent(token)}`)) return undefined;
  return refusal(401, 'unauthenticated', 'Open the link that `placard dev` printed: it holds the token');
}
