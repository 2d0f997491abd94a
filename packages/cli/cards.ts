import { mkdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { JsonObject } from '../core/json.js';
import { failAs, usageError } from './failure.js';
import { withApp } from './load-app.js';
import { findProject, type ProjectFlags } from './project.js';
import { say, type Report } from './report.js';

const REGISTRY_SCHEMA = 'https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json';

export interface CardsFlags extends ProjectFlags {
  out: string;
  url?: string;
}

/** The registry's format is the Server Card's, but for the protocol versions. */
function registryEntry(serverCard: JsonObject): JsonObject {
  const remotes = (serverCard.remotes as JsonObject[]).map(({ supportedProtocolVersions: _, ...remote }) => remote);
  return { ...serverCard, $schema: REGISTRY_SCHEMA, remotes };
}

async function write(file: string, document: JsonObject): Promise<string> {
  await mkdir(dirname(file), { recursive: true });
  await writeFileAtomic(file, `${JSON.stringify(document, null, 2)}\n`);
  return file;
}

export async function cards(module: string | undefined, { url, ...flags }: CardsFlags): Promise<Report> {
  if (url !== undefined && !/^https?:$/.test(URL.parse(url)?.protocol ?? '')) {
    throw usageError('--url must start with http:// or https://');
  }
  const out = resolve(flags.out);
  const byPath = await withApp(findProject(module, flags), (app) => {
    const { publicUrl } = app.runtime.options;
    if (!publicUrl && !url)
      say('The app has no `publicUrl`, so the cards name this machine. To publish them, give --url.');
    if (publicUrl && url && new URL(publicUrl).href !== new URL(url).href) {
      throw usageError(`--url differs from the app's \`publicUrl\`, ${publicUrl}.`);
    }
    return app.cards({ baseUrl: url });
  });
  const documents = Object.entries({ ...byPath, 'server.json': registryEntry(byPath['/mcp/server-card']!) });
  const files = await Promise.all(documents.map(([path, card]) => write(join(out, path), card))).catch(failAs('usage'));
  return { json: { files }, lines: files.map((file) => `Wrote ${file}`) };
}
