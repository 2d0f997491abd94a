import { unfailing, type Logger } from '../core/logger.js';

const SECRET_FIELDS = [
  'authorization',
  'Authorization',
  'cookie',
  'password',
  'secret',
  'token',
  'apiKey',
  'access_token',
];
const MOST_CAUSES = 5;

/** Not an error's other fields: those of an HTTP client's errors hold the request, with its credentials. */
function describeError(error: unknown, depth = 0): unknown {
  if (!(error instanceof Error)) return error;
  const { name: type, message, stack, code, cause } = error as Error & { code?: unknown };
  return {
    type,
    message,
    code,
    stack,
    ...(cause !== undefined && depth < MOST_CAUSES && { cause: describeError(cause, depth + 1) }),
  };
}

async function openPino(name: string, level: string): Promise<Logger> {
  const { pino } = await import('pino');
  // Whoever reads the log may go away, and the app must not go with it.
  if (process.stderr.listenerCount('error') === 0) process.stderr.on('error', () => {});
  const redact = SECRET_FIELDS.flatMap((field) => [field, `*.${field}`]);
  const formatters = { level: (label: string): object => ({ level: label }) };
  const logger = pino(
    { name, level, redact, formatters, serializers: { err: describeError, error: describeError } },
    process.stderr,
  );
  return logger as Logger;
}

/** JSON lines on stderr. pino loads at the first line, so that a quiet stdio server does not pay for it. */
export function defaultLogger(name: string): Logger & { flush(): Promise<unknown> } {
  const levels = ['debug', 'info', 'warn', 'error', 'silent'];
  const wanted = levels.indexOf(process.env.PLACARD_LOG_LEVEL?.trim().toLowerCase() ?? '');
  const lowest = wanted < 0 ? levels.indexOf('info') : wanted;
  let opening: Promise<Logger> | undefined;
  const at =
    (level: keyof Logger): Logger['info'] =>
    (fields, message) => {
      if (levels.indexOf(level) < lowest) return;
      void (opening ??= openPino(name, levels[lowest]!).then(unfailing)).then((logger) =>
        logger[level](fields, message),
      );
    };
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error'), flush: async () => opening };
}
