// Copies the built package among the peers. A link would give Placard its own zod and MCP SDK, as no real install does.
import { cpSync, rmSync } from 'node:fs';

const target = new URL('node_modules/placard/', import.meta.url);
rmSync(target, { recursive: true, force: true });
for (const entry of ['package.json', 'dist']) {
  cpSync(new URL(`../${entry}`, import.meta.url), new URL(entry, target), { recursive: true });
}
