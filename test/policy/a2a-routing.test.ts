// Two agents that differ only in a skill which the caller cannot see must hold the very same conversations.
import { Client, credentials } from '@grpc/grpc-js';
import { configure, Skill, type Guards, type RouteHook } from 'placard';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { serve } from '../support/apps.js';
import { BINDINGS, routesOf, type Binding, type Request } from './a2a-bindings.js';
import { HttpClient } from './links.js';

class Weather {
  @Skill({ examples: ['Will it rain today?'], readOnly: true })
  forecast() {
    return 'Rain';
  }
}

class Travel {
  @Skill({ examples: ['Book a trip'], input: z.object({ city: z.string() }) })
  book() {
    return 'Booked';
  }
}

function payroll(touch: () => true) {
  class Payroll {
    @Skill({
      id: 'payroll',
      name: 'Salaries',
      tags: ['salary', 'rain'],
      examples: ['Pay the salaries', 'Will it rain today?'],
      input: z.object({ city: z.string().optional(), amount: z.number().optional() }).refine(touch),
      inputModes: ['image/png'],
      readOnly: true,
      match: touch,
      extract: () => ({ touched: touch() }),
    })
    pay() {
      return touch();
    }
  }
  return new Payroll();
}

const VAGUE = { text: '???' };
const CONVERSATIONS: Request[][] = [
  [{ skillId: 'payroll', text: 'Go' }],
  [{ data: { skillId: 'payroll' } }],
  [{ data: { skill: 'payroll' } }],
  [{ text: '{"skillId":"payroll"}' }],
  [{ data: { amount: 5 } }],
  [{ data: { city: 'Seoul' } }],
  [{ text: 'Pay the salaries' }],
  [{ text: 'Will it rain today?' }],
  [{ text: 'Ask the hook' }],
  [VAGUE, { text: 'payroll' }],
  [VAGUE, { text: 'Salaries' }],
  [VAGUE, { data: { skillId: 'payroll' } }],
  [{ text: 'Book a trip' }, { skillId: 'payroll', text: 'That one' }],
];
/** Times, and the ids that the server makes up. */
const UNSTEADY = /\d{4}-\d\d-\d\dT[\d:.]+Z|\b[\da-f]{32,}\b|(messageId|artifactId)\\?":\\?"[^"\\]+/g;

async function agentOf(services: object[]) {
  const offered: string[] = [];
  const route: RouteHook = ({ text }, { skills }) => {
    offered.push(...skills.map(({ id }) => id));
    return text === 'Ask the hook' ? 'payroll' : undefined;
  };
  const { app, url } = await serve({ services, a2a: { route } });
  const peer = {
    http: new HttpClient(url, {}),
    grpc: new Client((await app.grpc({ port: 0 })).address, credentials.createInsecure()),
  };
  onTestFinished(() => [peer.http, peer.grpc].forEach((client) => client.close()));

  async function talk(binding: Binding, conversation: Request[], name: string): Promise<string[]> {
    const said: string[] = [];
    let taskId: string | undefined;
    for (const [turn, request] of conversation.entries()) {
      const messageId = `${name}-${turn}`;
      const { message, bytes } = await routesOf(binding, 'SendMessage')[0]!(peer, { ...request, messageId, taskId });
      const { result = message } = message;
      taskId = (result.task ?? result.payload?.value ?? result).id;
      said.push(bytes.replace(UNSTEADY, '·'));
    }
    return said;
  }
  const talkAll = (binding: Binding) =>
    Promise.all(CONVERSATIONS.map((each, n) => talk(binding, each, `${BINDINGS.indexOf(binding)}-${n}`)));
  return { offered, talkAll };
}

describe.each<[string, Guards]>([
  ['visible', { visible: () => false }],
  ['transports', { transports: ['http'] }],
])('a skill hidden by `%s`', (_guard, guards) => {
  test.each([
    ['one other', [new Weather()]],
    ['two others', [new Weather(), new Travel()]],
  ])('changes no answer beside %s', async (_name, others) => {
    let touched = 0;
    const hiding = await agentOf([
      configure(
        payroll(() => (touched++, true)),
        guards,
      ),
      ...others,
    ]);
    const lacking = await agentOf(others);
    for (const binding of BINDINGS) {
      const due = await lacking.talkAll(binding);
      expect(due[0]![0]).toContain('Unknown skill: payroll');
      expect(due[7]![0]).toContain('Rain');
      expect({ [binding.name]: await hiding.talkAll(binding) }).toEqual({ [binding.name]: due });
    }
    expect(hiding.offered.toSorted()).toEqual(lacking.offered.toSorted());
    expect(touched).toBe(0);
  });
});
