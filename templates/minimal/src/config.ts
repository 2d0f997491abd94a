import { z } from 'zod';

const Settings = z.object({
  PORT: z.coerce.number().pipe(z.int().min(0).max(65_535)).default(3000),
  HOST: z.string().default('127.0.0.1'),
  API_KEY: z.string().min(24).optional(),
  PUBLIC_URL: z.url({ protocol: /^https?$/ }).optional(),
});

export interface Config {
  port: number;
  host: string;
  key?: string;
  publicUrl?: string;
}

/** Throws one error that names every setting that is wrong. An empty variable counts as unset. */
export function readConfig(variables: NodeJS.ProcessEnv = process.env): Config {
  const env = Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, value?.trim() || undefined]));
  const { data, error } = Settings.safeParse(env);
  if (error) throw new Error(`The server cannot start:\n${z.prettifyError(error)}`);
  return { port: data.PORT, host: data.HOST, key: data.API_KEY, publicUrl: data.PUBLIC_URL };
}
