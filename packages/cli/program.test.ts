import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { program } from './program.js';

const pageOf = (name: string) => readFileSync(new URL(`../../docs/${name}.md`, import.meta.url), 'utf8');

test('the manual names every command and every option', () => {
  const manual = pageOf('cli') + pageOf('contract');
  const names = program().commands.flatMap((command) => [command.name(), ...command.options.map(({ long }) => long)]);
  expect(names.filter((name) => !new RegExp(`\`${name}[ \`]`).test(manual))).toEqual([]);
});
