import { isDeeperThan } from '../core/json.js';
import { BodyError, type BodyLimits } from './types.js';

const utf8 = new TextDecoder('utf-8', { fatal: true });

export function tooLarge({ maxBodyBytes }: BodyLimits): BodyError {
  return new BodyError(413, 'limit', `The message is larger than the limit of ${maxBodyBytes} bytes`);
}

export function checkDepth(json: unknown, { maxDepth }: BodyLimits): unknown {
  if (isDeeperThan(json, maxDepth))
    throw new BodyError(400, 'limit', `The message nests deeper than the limit of ${maxDepth}`);
  return json;
}

/** Throws a `BodyError`. An empty message is `undefined`. */
export function parseJson(message: Uint8Array | string, limits: BodyLimits): unknown {
  if (message.length === 0) return undefined;
  let json: unknown;
  try {
    json = JSON.parse(typeof message === 'string' ? message : utf8.decode(message));
  } catch (error) {
    throw new BodyError(400, 'syntax', `The message is not JSON in UTF-8: ${(error as Error).message}`);
  }
  return checkDepth(json, limits);
}

export function refuseEncoded(contentEncoding: string | undefined): void {
  if (contentEncoding && contentEncoding !== 'identity') {
    throw new BodyError(415, 'syntax', 'A compressed body is not accepted. Send it without Content-Encoding.');
  }
}
