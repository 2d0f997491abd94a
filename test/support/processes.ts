import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Node's arguments for running a TypeScript file, with `ROOT` as the working folder. */
export function tsxArgs(script: string): string[] {
  return ['--import', 'tsx', script];
}
