import type { Project } from '../project.js';

/** What the child that runs the app is started with. */
export interface Launch {
  readonly project: Project;
  /** As `--port` has it. */
  readonly port: string | undefined;
  /** Absent under `--no-console`. */
  readonly console: { readonly port: number; readonly token: string } | undefined;
}

export interface Serving {
  readonly name: string;
  readonly url: string;
  readonly port: number;
  readonly console?: { readonly url: string; readonly port: number };
  readonly isAgent: boolean;
  /** The header that an API key goes in, if the app takes one. */
  readonly keyHeader?: string;
  readonly scopes: readonly string[];
}

/** The app may send messages too, meant for a process manager. */
export interface ChildMessage {
  readonly imported?: string;
  readonly serving?: Serving;
}
