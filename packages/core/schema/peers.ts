import { createRequire } from 'node:module';
import { SchemaError } from './types.js';

/** Loads an optional peer. It is synchronous because `createApp` is. `install` names what the feature needs. */
export function loadPeer<Module>(specifier: string, feature: string, install = specifier): Module {
  try {
    return createRequire(import.meta.url)(specifier) as Module;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'MODULE_NOT_FOUND') throw error;
    throw new SchemaError(
      'MISSING_PACKAGE',
      `${feature} needs a package that is not installed`,
      `Run: npm install ${install}`,
    );
  }
}
