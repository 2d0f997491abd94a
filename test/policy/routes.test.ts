import { describe, expect, test } from 'vitest';
import { CARDS } from '../../packages/cards/index.js';
import { HELLO, uriOf } from './mcp-cases.js';
import { isOnCard, PEOPLE, Rights, scopesOf, WORLDS, type Subject, type Transport, type WorldName } from './model.js';
import { overHttp } from './stages.js';
import { until } from './trial.js';

interface HttpCase {
  readonly access: string;
  /** The transport whose public handlers the document names. Without it, it names none. */
  readonly names?: Transport;
  /** Each entry of the document, with the scopes that it is said to need. */
  readonly entries?: (document: any) => [name: string, scopes: string[]][];
}

const skillsOf: HttpCase['entries'] = ({ skills }) =>
  skills.map(({ id, security = [] }: any) => [id, Object.values<string[]>(security[0] ?? {})[0] ?? []]);

/** The two endpoints' own methods are in mcp.test.ts and a2a.test.ts. */
const PATHS: Record<string, HttpCase> = {
  '/mcp': { access: 'http' },
  '/a2a': { access: 'a2a' },
  '/.well-known/mcp.json': {
    access: 'public',
    names: 'http',
    entries: ({ tools, prompts, resources, resourceTemplates }) =>
      [...tools, ...prompts, ...resources, ...resourceTemplates].map(({ name, scopes = [] }) => [name, scopes]),
  },
  '/.well-known/agent.json': { access: 'public', names: 'a2a', entries: skillsOf },
  '/.well-known/agent-card.json': { access: 'public', names: 'a2a', entries: skillsOf },
  '/.well-known/ai-catalog.json': { access: 'public' },
  '/mcp/server-card': { access: 'public' },
  '/.well-known/oauth-protected-resource/mcp': { access: 'public' },
  '/.well-known/oauth-protected-resource/a2a': { access: 'public' },
  '/healthz': { access: 'probe' },
  '/readyz': { access: 'probe' },
};
const HANDLERS = { http: ['plain', 'work', 'draft', 'fixed', 'row'], a2a: ['plain', 'work', 'alone'] };
const BELOW: WorldName = 'guards below the app';

const who = (label: string) => PEOPLE.find((person) => person.label === label)!;

test('every HTTP route and every card has a case', async () => {
  const { app } = await overHttp(BELOW, new Rights(who('with the scopes'), 'http'));
  const { routes } = await app.router.get();
  const reached = Object.keys(PATHS).map((path) => routes.find((route) => route.matches(path)));
  expect(reached.map((route) => route?.access)).toEqual(Object.values(PATHS).map(({ access }) => access));
  expect(routes.filter((route) => !reached.includes(route))).toEqual([]);
  expect(Object.keys(PATHS)).toEqual(expect.arrayContaining([...CARDS.keys()]));
});

describe.each(Object.keys(WORLDS) as WorldName[])('%s', (world) => {
  const { subjects } = WORLDS[world];
  const people = PEOPLE.filter(({ via }) => via !== 'anonymous');

  test('what needs no sign-in is the same for everybody, and tells only of public handlers', async () => {
    const stage = await overHttp(world, new Rights(who('with the scopes'), 'http'));
    const links = await Promise.all(people.map((person) => stage.linkOf(person, 'key-of-caller')));
    for (const [path, { access, names, entries }] of Object.entries(PATHS)) {
      if (access === 'http' || access === 'a2a') continue;
      const answers = await Promise.all(links.map((link) => link.send('GET', path)));
      const { status, message, bytes } = answers[0]!;
      const shown: Subject[] = names ? subjects.filter((subject) => isOnCard(subject, names)) : [];
      const due = shown.flatMap((subject) =>
        HANDLERS[names as 'http'].map((name) => [subject.id + name, scopesOf(subject)]),
      );
      expect({
        path,
        // An app that serves no skill has no agent card.
        status: names === 'a2a' && world === 'an app on no transport' ? 200 : status,
        versions: new Set(answers.map((answer) => answer.bytes)).size,
        told: subjects.filter(({ id }) => bytes.includes(id)),
        entries: Object.fromEntries((status === 200 && entries?.(message)) || []),
        rows: /acme|globex/.test(bytes),
      }).toEqual({ path, status: 200, versions: 1, told: shown, entries: Object.fromEntries(due), rows: false });
    }
    expect((await stage.look()).ran).toEqual([]);
  });
});

test.each(['no credentials', 'a wrong key', "another server's token"])(
  'every HTTP method of both endpoints turns away %s',
  async (label) => {
    const stage = await overHttp(BELOW, new Rights(who(label), 'http'));
    const requests = ['GET', 'POST', 'DELETE', 'PUT', 'PATCH'].flatMap((method) =>
      ['/mcp', '/mcp/', '/a2a', '/a2a/', '/a2a/unknown'].map((path) => stage.caller.send(method, path)),
    );
    const answers = await Promise.all(requests);
    expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([401]));
    expect((await stage.look()).audited).toEqual(answers.map(() => 'unauthenticated'));
  },
);

test('a token for one endpoint is no token for the other', async () => {
  const person = who('a token with the scopes');
  const stage = await overHttp(BELOW, new Rights(person, 'http'));
  const forAgent = await stage.linkOf(person, '', '/a2a');
  expect((await forAgent.send('POST', '/mcp', {})).status).toBe(401);
  expect((await stage.caller.send('POST', '/a2a', {})).status).toBe(401);
});

describe.each(PEOPLE.filter(({ via }) => ['key', 'token', 'partner key'].includes(via)))(
  "on the starter's 2025 session, the caller: $label",
  (person) => {
    const rights = new Rights(person, 'http');
    const { subjects } = WORLDS[BELOW];
    const rpc = (id: string, method: string, params: object) => ({ jsonrpc: '2.0', id, method, params });

    async function shared() {
      const stage = await overHttp(BELOW, rights);
      await stage.starter.request(rpc('hello', 'initialize', { ...HELLO, protocolVersion: '2025-03-26' }));
      stage.caller.headers['mcp-session-id'] = stage.starter.headers['mcp-session-id']!;
      return stage;
    }

    test('each request of a batch is judged, and run, as its own', async () => {
      const stage = await shared();
      const batch = subjects.map(({ id }) =>
        rpc(id, 'prompts/get', { name: `${id}draft`, arguments: { row: 'acme' } }),
      );
      const { message } = await stage.caller.send('POST', '/mcp', batch);
      const verdicts = subjects.map((subject) => rights.use(subject, 'acme'));
      expect(message.map(({ error }: any) => error?.data.code ?? 'ok')).toEqual(verdicts);
      const { ran, audited } = await stage.look();
      expect(ran.toSorted()).toEqual(
        subjects.filter((_subject, n) => verdicts[n] === 'ok').map(({ id }) => `${id}draft ${person.tenant}`),
      );
      expect(audited.toSorted()).toEqual(verdicts.toSorted());
    });

    test('its stream carries only what it could subscribe to, and only its owner ends it', async () => {
      const stage = await shared();
      const { caller, starter } = stage;
      const uris = subjects.map((subject) => uriOf(subject, 'acme'));
      await Promise.all(uris.map((uri) => starter.request(rpc(uri, 'resources/subscribe', { uri }))));
      await caller.stream();
      await stage.announce(uris, false);
      await until(() => expect(caller.heard.at(-1).method).toBe('notifications/tools/list_changed'));
      expect(caller.heard.slice(0, -1).map(({ params }) => params.uri)).toEqual(
        subjects.filter((subject) => rights.useRun(subject) === 'ok').map((subject) => uriOf(subject, 'acme')),
      );
      await caller.send('DELETE', '/mcp');
      expect((await starter.request(rpc('after', 'ping', {}))).status).toBe(rights.ownsRuns ? 404 : 200);
    });
  },
);
