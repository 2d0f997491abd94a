import { sql } from 'kysely';
import type { SharedSets } from '../core/ports.js';
import type { Database } from './database.js';
import { toKey } from './keys.js';

type Member = { name: string; member: string };

export function sqlSets(db: Database): SharedSets {
  const { app, query } = db;
  const { now } = db.flavour;
  const add = db.prepare((p: Member & { ttlMs: number; body: string }) =>
    query
      .insertInto('placard_sets')
      .values({
        app,
        name: p.name,
        member: p.member,
        position: sql`(select coalesce(max(position), 0) + 1 from placard_sets where app = ${app} and name = ${p.name})`,
        expires_at: sql`${now} + ${p.ttlMs}`,
        body: p.body,
      })
      .onConflict((conflict) =>
        conflict
          .columns(['app', 'name', 'member'])
          .doUpdateSet({ position: sql`excluded.position`, expires_at: sql`excluded.expires_at` }),
      ),
  );
  const deletion = query.deleteFrom('placard_sets').where('app', '=', app);
  const removeOne = db.prepare((p: Member) => deletion.where('name', '=', p.name).where('member', '=', p.member));
  const removeAll = db.prepare((p: { name: string }) => deletion.where('name', '=', p.name));
  const members = db.prepare((p: { name: string }) =>
    query
      .selectFrom('placard_sets')
      .select('body')
      .where('app', '=', app)
      .where('name', '=', p.name)
      // `+ 0` keeps SQLite off the expiry index, which would have it read every set.
      .where(sql`expires_at + 0`, '>', now)
      .orderBy('position'),
  );
  db.expire('placard_sets', () => sql`expires_at <= ${now}`);

  return {
    async add(name, member, ttlMs) {
      await db.write([add({ name: toKey(name), member: toKey(member), ttlMs, body: JSON.stringify(member) })]);
    },
    async remove(setName, member) {
      const name = toKey(setName);
      await db.write([member === undefined ? removeAll({ name }) : removeOne({ name, member: toKey(member) })]);
    },
    async members(name) {
      return (await db.read(members({ name: toKey(name) }))).map(({ body }) => JSON.parse(body) as string);
    },
  };
}
