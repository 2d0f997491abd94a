// The app whose stores are kept here. Add to it, but change no name, question or step: the dumps refer to them.
import { apiKey, PublicError, Skill, Tool, type AppOptions, type Context, type SkillMessage } from 'placard';
import { z } from 'zod';
import { FORMS, modern, replyOf, TASKS } from '../support/wire.js';

const KEY = 'golden-store-test-key-0000';
const CENTURY_MS = 100 * 365 * 24 * 60 * 60 * 1000;
const Order = z.object({ key: z.string(), cents: z.number() });
type Order = z.infer<typeof Order>;

export class Office {
  readonly done: string[] = [];

  @Tool({ input: Order, idempotencyKey: ({ key }) => key })
  async charge({ key, cents }: Order, ctx: Context) {
    this.done.push(`charge ${key}`);
    if (key === 'refused') throw new PublicError('Card refused', { code: 'card', details: { cents } });
    if (key === 'crashed') await new Promise(() => {});
    return { cents, providerKey: ctx.idempotencyKey };
  }

  @Tool({ task: true })
  report() {
    return { title: '3월 보고서' };
  }

  @Tool({ task: true, resumable: true })
  async payroll(_: object, ctx: Context) {
    const payees = await ctx.step('list', () => (this.done.push('list'), ['Ada', 'Bob']));
    const form = await ctx.ask('Which month?', z.object({ month: z.string() }));
    const approver = await ctx.waitFor('approval', z.string());
    return { payees, month: form?.month, approver, confirmed: await ctx.confirm('Pay now?') };
  }

  @Skill({ description: 'Tells a story', resumable: true })
  async story({ text }: SkillMessage, ctx: Context) {
    await ctx.step('begin', () => void this.done.push('begin'));
    await ctx.artifact('Once, ', { name: 'story' });
    const told = text === 'short' || (await ctx.confirm('Go on?'));
    await ctx.artifact(told ? 'the end.' : 'no more.', { name: 'story', last: true });
  }
}

export function officeOptions(office: Office, store: string): AppOptions {
  const auth = apiKey({ keys: { [KEY]: { id: 'clerk', tenant: 'acme' } } });
  const about = { name: 'office', version: '1.0.0', description: 'Keeps one of each record' };
  return { ...about, services: [office], auth, store, logger: false, runs: { retentionMs: CENTURY_MS } };
}

export const headers = { 'x-api-key': KEY };

export function clientOf(url: string) {
  const mcp = async (method: string, params: object) =>
    (await modern(url, method, params, { headers, capabilities: { ...FORMS, ...TASKS } })).result;
  const a2a = async (method: string, params: object) => {
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
    const init = { method: 'POST', headers: { ...headers, 'content-type': 'application/json' }, body };
    return (await replyOf(fetch(`${url}/a2a`, init))).result;
  };
  return {
    mcp,
    a2a,
    charge: (key: string, cents = 500) => mcp('tools/call', { name: 'charge', arguments: { key, cents } }),
    say: async (messageId: string, text: string, taskId?: string) =>
      (await a2a('SendMessage', { message: { messageId, taskId, role: 'ROLE_USER', parts: [{ text }] } })).task,
  };
}
