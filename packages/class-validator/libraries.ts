import type * as Validator from 'class-validator';
import type { MetadataStorage } from 'class-transformer/types/MetadataStorage.js';
import { loadPeer } from '../core/schema/peers.js';

interface Libraries {
  readonly validator: typeof Validator;
  /** class-transformer has no public way to ask what `@Type`, `@Expose`, `@Exclude` and `@Transform` recorded. */
  readonly transformer: MetadataStorage;
}

let loaded: Libraries | undefined;

export function libraries(): Libraries {
  const load = <Module>(name: string): Module => loadPeer(name, 'dto()', 'class-validator class-transformer');
  return (loaded ??= {
    validator: load('class-validator'),
    transformer: load<{ defaultMetadataStorage: MetadataStorage }>('class-transformer/cjs/storage.js')
      .defaultMetadataStorage,
  });
}
