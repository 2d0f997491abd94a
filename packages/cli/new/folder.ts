// The folder of a new project: whether it can be used, and what follows from its name.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, delimiter } from 'node:path';
import { usageError } from '../failure.js';

export const DEFAULT_NAME = 'my-server';
const LONGEST_NAME = 100;
/** What a folder may hold and still count as empty. */
const HARMLESS = ['.git', '.DS_Store'];
/** A package cannot depend on one of its own name. */
const TAKEN_NAMES = ['placard', 'zod', 'libsql', 'express', 'node-modules'];
/** Vite and tsx read a path as a URL, and npm puts it in PATH. */
const MISREAD = new RegExp(`[#?${delimiter}]|%[\\da-f]{2}`, 'i');

export function packageNameOf(folder: string): string {
  const words = basename(folder).normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase().slice(0, LONGEST_NAME);
  const name = words.match(/[a-z\d]+/g)?.join('-') ?? DEFAULT_NAME;
  return TAKEN_NAMES.includes(name) ? `${name}-server` : name;
}

export function assertUsable(folder: string): void {
  const refuse = (fault: string): never => {
    throw usageError(`${folder} ${fault}. Nothing was written.`);
  };
  const misread = MISREAD.exec(folder)?.[0];
  if (misread) refuse(`has "${misread}" in it, so npm's scripts or the tests would not run there`);
  if (!existsSync(folder)) return;
  if (!statSync(folder).isDirectory()) refuse('is a file');
  if (readdirSync(folder).some((name) => !HARMLESS.includes(name))) refuse('is not empty');
}

export function cdTo(dir: string): string {
  const path = dir.replace(/^-/, './-');
  if (/^[\w./-]+$/.test(path)) return `cd ${path}`;
  return process.platform === 'win32' ? `cd "${path}"` : `cd '${path.replaceAll("'", "'\\''")}'`;
}
