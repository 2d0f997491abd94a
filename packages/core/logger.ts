type LogMethod = (fields: Record<string, unknown>, message: string) => void;

/** Where the server's own log goes. A pino logger fits as it is; errors arrive in the field `err`. */
export interface Logger {
  debug: LogMethod;
  info: LogMethod;
  warn: LogMethod;
  error: LogMethod;
}

const ignore = (): void => {};
export const silentLogger: Logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };
