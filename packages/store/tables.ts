import type { Generated } from 'kysely';
import type { TaskRow, WebhookRow } from './a2a-tables.js';

export interface RunRow {
  app: string;
  id: string;
  owner: string;
  key: string | null;
  finished: number;
  listed: number;
  watched: number;
  version: number;
  fence: number;
  holder: string | null;
  lease_until: number;
  created_at: number;
  updated_at: number;
  expires_at: number;
  /** JSON that is written once: `[id, owner, handler, origin]`. */
  head: string;
  /** JSON that each update replaces: `[key, status, state]`. */
  body: string;
}

export interface Tables {
  placard_migrations: { version: number; name: string };
  placard_runs: RunRow;
  placard_run_entries: { app: string; run_id: string; seq: number; payload: string };
  /** A consumed message keeps its row, without a body, so that posting it again does not deliver it again. */
  placard_run_messages: { position: Generated<number>; app: string; run_id: string; id: string; body: string | null };
  placard_a2a_tasks: TaskRow;
  placard_a2a_webhooks: WebhookRow;
  placard_sets: { app: string; name: string; member: string; position: number; expires_at: number; body: string };
  placard_event_counters: { app: string; last: number };
  placard_events: { app: string; seq: number; sender: string; expires_at: number; body: string };
}
