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
  /** Ends a select that picks rows to change, so that two processes pick different ones. */
  readonly skipLocked: RawBuilder<unknown>;
  /** The column type of a `toKey` value. */
  readonly keyType: RawBuilder<unknown>;
  /** The column type of a primary key that counts up. */
  readonly serialType: RawBuilder<unknown>;
  /** The strings of a JSON array, as the right side of `in`. One statement serves any number of them. */
  among(jsonArray: string): RawBuilder<string>;
  /** Deletes up to `limit` rows. */
  deleteSome(table: string, where: RawBuilder<unknown>, limit: number): RawBuilder<unknown>;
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
