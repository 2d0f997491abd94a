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

/** Errors are logged where nothing is left to catch another, so a logger that fails would end the process. */
export function unfailing(logger: Logger): Logger {
  const at =
    (level: keyof Logger): LogMethod =>
    (fields, message) => {
      const write = async (): Promise<unknown> => logger[level](fields, message);
      write().catch((error: unknown) =>
        process.emitWarning(`The logger could not write "${message}": ${String(error)}`),
      );
    };
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}
