import { usageError } from './failure.js';

const DEFAULT_PORT = 3000;
const HIGHEST_PORT = 65_535;

export function parsePort(text: string, source: string): number {
  if (/^\d+$/.test(text) && Number(text) <= HIGHEST_PORT) return Number(text);
  throw usageError(`${source} must be a whole number from 0 to ${HIGHEST_PORT}, not "${text}".`);
}

/** Call it once the app is loaded, since `.env` may set PORT. */
export function portOf(flag: string | undefined): number {
  if (flag !== undefined) return parsePort(flag, '--port');
  const variable = process.env.PORT?.trim();
  return variable ? parsePort(variable, 'PORT') : DEFAULT_PORT;
}
