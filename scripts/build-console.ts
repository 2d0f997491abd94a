// Puts the bundled page in place of the module that bundles it, and the licences of what it holds beside it.
import { readFileSync, writeFileSync } from 'node:fs';
import { loadAssets } from '../packages/console/assets.js';

const BUNDLED = ['preact', '@preact/signals', '@preact/signals-core', 'eventsource-parser'];

const assets = JSON.stringify(await loadAssets());
writeFileSync('dist/console/assets.js', `export const loadAssets = async () => (${assets});\n`);

const licences = BUNDLED.map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, 'utf8')}`);
writeFileSync('dist/console/LICENSES.txt', licences.join('\n\n'));
