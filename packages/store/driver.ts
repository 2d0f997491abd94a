import type { Dialect, RawBuilder } from 'kysely';

/** Store JSON as `JSON.stringify` text, a flag as 0 or 1, and whatever is looked up through `toKey`. */
export type Value = string | number | null;

export interface Statement<Row = unknown> {
  readonly sql: string;
  readonly parameters: readonly Value[];
  /** Only carries the type. */
  readonly row?: Row;
}

export interface Outcome<Row = unknown> {
  readonly rows: Row[];
  /** How many rows were changed or returned. */
  readonly count: number;
}

/** The little that differs between SQLite and PostgreSQL. */
export interface Flavour {
  readonly name: 'sqlite' | 'postgres';
  readonly dialect: Omit<Dialect, 'createDriver'>;
  /** The database's clock, in epoch milliseconds. */
  readonly now: RawBuilder<number>;
  /** The column type of a `toKey` value. */
  readonly keyType: RawBuilder<unknown>;
  /** The column type of a primary key that counts up. */
  readonly serialType: RawBuilder<unknown>;
  /** Any number of keys as one value, for `among`. */
  list(keys: readonly string[]): string;
  /** The condition that a column is in such a list. */
  among(column: string, list: string): RawBuilder<boolean>;
  /**
   * The condition, for an update or a delete, that a row is one of the first `limit` that meet `where` (which may end
   * in `order by`). Two processes that ask at once get different rows.
   */
  some(table: string, where: RawBuilder<unknown>, limit: number): RawBuilder<boolean>;
  /** Returns a row if the table exists. */
  findTable(name: string): RawBuilder<unknown>;
  /** Run first in each migration's transaction. */
  readonly beforeMigration: readonly RawBuilder<unknown>[];
}

export interface Driver {
  readonly flavour: Flavour;
  /** Names the database in messages. */
  readonly label: string;
  read(statement: Statement): Promise<unknown[]>;
  write(statements: readonly Statement[], timeoutMs?: number): Promise<Outcome[]>;
  close(): Promise<void>;
}
