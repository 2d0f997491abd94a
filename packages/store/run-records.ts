import type { Json } from '../core/json.js';
import type { FirstWrite } from '../core/run.js';
import type { Database } from './database.js';
import { toKey } from './keys.js';
import type { RunChange, RunEntry, RunMessage, RunRecord, RunRecords } from './run-records.types.js';
import { runStatements, type RunStatements } from './run-statements.js';
import type { RunRow } from './tables.js';

const NEWEST = { createdAt: Number.MAX_SAFE_INTEGER, id: '' };

const isLive = (row: RunRow): boolean => row.finished === 0 || row.expires_at > Date.now();
const keyOf = ({ key }: Pick<RunRecord, 'key'>): string | null => (key === null ? null : toKey(key));
const bodyOf = ({ key, status, state }: RunChange | RunRecord): string => JSON.stringify([key, status, state]);

function toRecord(row: RunRow): RunRecord {
  const [id, owner, handler, origin] = JSON.parse(row.head) as [string, string, string, Json];
  const [key, status, state] = JSON.parse(row.body) as [string | null, string, Json];
  return {
    id,
    owner,
    handler,
    key,
    status,
    finished: row.finished === 1,
    listed: row.listed === 1,
    origin,
    state,
    version: row.version,
    fence: row.fence,
    createdAt: row.created_at,
    updatedAt: row.updated_at,
    expiresAt: row.expires_at,
  };
}

export class SqlRunRecords implements RunRecords {
  readonly #db: Database;
  readonly #sql: RunStatements;

  constructor(db: Database) {
    this.#db = db;
    this.#sql = runStatements(db);
  }

  async create(
    record: RunRecord,
    leaseMs: number,
    firstWrite?: FirstWrite,
  ): Promise<{ created: boolean; record: RunRecord }> {
    const id = toKey(record.id);
    const key = keyOf(record);
    const insert = this.#sql.insert({
      id,
      owner: toKey(record.owner),
      key,
      finished: Number(record.finished),
      listed: Number(record.listed),
      version: record.version,
      fence: record.fence,
      leaseMs,
      created_at: record.createdAt,
      updated_at: record.updatedAt,
      expires_at: record.expiresAt,
      head: JSON.stringify([record.id, record.owner, record.handler, record.origin]),
      body: bodyOf(record),
    });
    // The run in the way may have expired, or may give up its key before it is read.
    for (let write = firstWrite; ; write = undefined) {
      if (write ? await write(insert) : (await this.#db.write([insert]))[0].count === 1)
        return { created: true, record };
      let [row] = await this.#db.read(this.#sql.byId({ id }));
      if (!row && key !== null) [row] = await this.#db.read(this.#sql.byKey({ key }));
      if (row && isLive(row)) return { created: false, record: toRecord(row) };
      if (row) await this.#db.write([this.#sql.deleteExpired({ id: row.id, now: Date.now() })]);
    }
  }

  async get(id: string): Promise<RunRecord | undefined> {
    const row = await this.#liveRow(id);
    return row && toRecord(row);
  }

  async watch(id: string): Promise<RunRecord | undefined> {
    const row = await this.#liveRow(id);
    if (!row || row.finished || row.watched) return row && toRecord(row);
    await this.#db.write([this.#sql.watch({ id: row.id })]);
    // A write made before the mark told its holder of no watcher, so it must be in what is returned.
    return this.get(id);
  }

  async list(owner: string, limit: number, after: Pick<RunRecord, 'createdAt' | 'id'> = NEWEST): Promise<RunRecord[]> {
    const page = { owner: toKey(owner), limit, createdAt: after.createdAt, id: toKey(after.id), now: Date.now() };
    return (await this.#db.read(this.#sql.page(page))).map(toRecord);
  }

  async update(runId: string, fence: number, change: RunChange): Promise<{ watched: boolean } | undefined> {
    const id = toKey(runId);
    const { version } = change;
    const others = change.entries.map(({ seq, payload }) =>
      this.#sql.append({ id, fence, version, seq, payload: JSON.stringify(payload) }),
    );
    if (change.consumed.length > 0) {
      others.push(this.#sql.consume({ id, fence, version, ids: this.#db.flavour.list(change.consumed.map(toKey)) }));
    }
    if (change.release) others.push(this.#sql.release({ id, fence, version }));
    const update = this.#sql.update({
      id,
      fence,
      version,
      key: keyOf(change),
      finished: Number(change.finished),
      listed: Number(change.listed),
      updated_at: change.updatedAt,
      expires_at: change.expiresAt,
      body: bodyOf(change),
    });
    const [{ rows }] = await this.#db.write([update, ...others]);
    if (rows[0]) return { watched: rows[0].watched === 1 };
    // A repeat of a write that was already made, or overtaken by the same holder, has succeeded.
    const [row] = await this.#db.read(this.#sql.byId({ id }));
    return row?.fence === fence && row.version >= version ? { watched: row.watched === 1 } : undefined;
  }

  async entries(id: string, afterSeq: number): Promise<RunEntry[]> {
    const rows = await this.#db.read(this.#sql.entries({ id: toKey(id), afterSeq, now: Date.now() }));
    return rows.map(({ seq, payload }) => ({ seq, payload: JSON.parse(payload) as Json }));
  }

  async post(message: RunMessage): Promise<boolean> {
    const id = toKey(message.runId);
    const [posted, unfinished] = await this.#db.write([
      this.#sql.post({ id, messageId: toKey(message.id), body: JSON.stringify(message) }),
      this.#sql.unfinished({ id }),
    ]);
    return posted.count + unfinished.count > 0;
  }

  async inbox(): Promise<RunMessage[]> {
    return (await this.#db.read(this.#sql.inbox({}))).map(({ body }) => JSON.parse(body) as RunMessage);
  }

  async renew(runIds: readonly string[], leaseMs: number): Promise<string[]> {
    if (runIds.length === 0) return [];
    const ids = this.#db.flavour.list(runIds.map(toKey));
    const [renewed] = await this.#db.write([this.#sql.renew({ ids, leaseMs })]);
    if (renewed.count === runIds.length) return [...runIds];
    const held = new Set((await this.#db.read(this.#sql.held({ ids }))).map(({ id }) => id));
    return runIds.filter((id) => held.has(toKey(id)));
  }

  async claimExpired(limit: number, leaseMs: number, onlyReleased = false): Promise<RunRecord[]> {
    // The time is read first: a claim that a frozen database runs late must not take the leases that lapsed meanwhile.
    const [lapsed] = await this.#db.read(this.#sql.anyLapsed({}));
    if (!lapsed) return [];
    const [claimed] = await this.#db.write([this.#sql.claim({ limit, leaseMs, by: onlyReleased ? 0 : lapsed.at })]);
    if (claimed.count === 0) return [];
    const fences = new Map(claimed.rows.map(({ id, fence }) => [id, fence]));
    const rows = await this.#db.read(this.#sql.byIds({ ids: this.#db.flavour.list([...fences.keys()]) }));
    // A process that was paused just here must not learn its successor's fence.
    return rows.filter(({ id, fence }) => fences.get(id) === fence).map(toRecord);
  }

  async #liveRow(id: string): Promise<RunRow | undefined> {
    const [row] = await this.#db.read(this.#sql.byId({ id: toKey(id) }));
    return row && isLive(row) ? row : undefined;
  }
}
