import { Skill, type SkillMessage } from 'placard';
import { expect, test } from 'vitest';
import { serveDesk, skill, wire } from './support.js';

test('the total counts only the tasks that the policy still shows', async () => {
  let open = true;
  class Archive {
    @Skill({})
    plain(_: SkillMessage) {}

    @Skill({ id: 'plain-too', visible: () => open })
    plainToo(_: SkillMessage) {}

    @Skill({ authorize: ({ args }) => open || args.text === 'kept' })
    guarded(_: SkillMessage) {}

    @Skill({ scopes: ['write'] })
    scoped(_: SkillMessage) {}
  }
  const { url, send } = await serveDesk({ services: [new Archive()] });
  for (const id of ['plain', 'plain-too', 'guarded', 'scoped']) {
    await Promise.all(['kept', ...Array(9).fill('other')].map((text) => send(text, skill(id))));
  }
  await send('hm');
  const totals = (who: 'clerk' | 'trainee') =>
    Promise.all(
      [{ pageSize: 1 }, { pageSize: 100 }, { pageSize: 1, status: 'TASK_STATE_COMPLETED' }].map(
        async (params) => (await wire(url, who).result('ListTasks', params)).totalSize,
      ),
    );
  expect(await totals('clerk')).toEqual([41, 41, 40]);
  open = false;
  expect([await totals('clerk'), await totals('trainee')]).toEqual([
    [22, 22, 21],
    [12, 12, 11],
  ]);

  const ids = new Set();
  let pageToken = '';
  do {
    const page = await wire(url, 'trainee').result('ListTasks', { pageSize: 5, pageToken });
    for (const { id } of page.tasks) ids.add(id);
    pageToken = page.nextPageToken;
  } while (pageToken);
  expect(ids.size).toBe(12);
});
