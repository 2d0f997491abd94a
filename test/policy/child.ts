// Serves one office after another on this process's stdio. The test steers it, and starts runs, over IPC.
import type { Person, WorldName } from './model.js';
import { Office, principalOf } from './office.js';

let office: Office;
let side: { onmessage?: (message: never) => void } = {};

const orders = {
  async open(world: WorldName, person: Person, starter: Person) {
    office = new Office(world);
    const nothing = () => Promise.resolve();
    const transport = {
      start: nothing,
      close: nothing,
      send: async (message: never) => void process.send!({ message }),
    };
    side = transport as typeof side;
    // Under the same name, its caller is the same owner as that of stdio.
    await office.app.connect(transport, { name: 'stdio', principal: principalOf(starter) });
    await office.app.stdio({ principal: person.via === 'anonymous' ? undefined : principalOf(person), exit: false });
  },
  asStarter: (message: never) => side.onmessage!(message),
  look: () => office.look(),
  announce: (uris: string[], revoked: boolean) => office.announce(uris, revoked),
  close: () => office.app.close({ timeout: 0 }),
};

process.on('message', ({ n, order, args }: { n: number; order: keyof typeof orders; args: unknown[] }) => {
  void Promise.resolve(Reflect.apply(orders[order], orders, args)).then((result) => process.send!({ n, result }));
});
process.on('disconnect', () => process.exit());
