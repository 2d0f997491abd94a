/** What Placard uses of a `pg` pool. */
export interface PostgresPool {
  connect(): Promise<unknown>;
}

interface PostgresSettings {
  /** The schema that holds Placard's tables; it is created if missing. Default: the connection's own search path. */
  schema?: string;
  /** A direct connection for `LISTEN`, when the main one goes through PgBouncer in transaction mode. Default: `url`. */
  listenUrl?: string;
  /** `false` leaves the migrations to `placard migrate`. Default: `true`. */
  migrate?: boolean;
}

/**
 * PostgreSQL by URL, or through a pool of your own, which Placard never closes.
 *
 * @example
 * const store: PostgresOptions = { pool, schema: 'placard', migrate: false };
 */
export type PostgresOptions = PostgresSettings &
  ({ url: string; pool?: undefined } | { pool: PostgresPool; url?: undefined });

/**
 * Where runs are kept: `'memory'`, the path of a SQLite file, a `postgres://` URL, or PostgreSQL with settings.
 *
 * @example
 * createApp({ name, version, description, services, store: process.env.DATABASE_URL });
 */
export type StoreOption = string | PostgresOptions;
