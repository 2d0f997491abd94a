import type { VNode } from 'preact';
import type { Access, Entry } from '../../wire.js';
import type { Described } from '../protocol/mcp-types.js';
import { Badge } from './basics.js';
import { Icon } from './icon.js';

export const WHY_CLOSED: Readonly<Record<Exclude<Access, 'open'>, (entry: Entry<unknown>) => string>> = {
  locked: ({ lacks }) => `This caller lacks ${lacks.join(' and ')}.`,
  hidden: () => 'A visible hook hides this from the caller.',
  elsewhere: ({ transports = [] }) => `This is served only on: ${transports.join(', ')}.`,
};

/** What a handler is, and what the policy makes of the caller. */
export function Heading({ entry, name }: { entry: Entry<Described>; name: string }): VNode {
  const { listing, access } = entry;
  return (
    <header class="heading">
      <div class="title">
        <h2>{name}</h2>
        <code class="muted">{entry.source}</code>
      </div>
      <p class="text">{[listing.title, listing.description].filter(Boolean).join(': ')}</p>
      <div class="badges">
        {entry.readOnly ? <Badge>read-only</Badge> : <Badge tone="warn">writes</Badge>}
        {entry.idempotent && <Badge>idempotency key</Badge>}
        {entry.task && <Badge>task</Badge>}
        {entry.authorized && <Badge>authorize hook</Badge>}
        {listing.mimeType && <Badge>{listing.mimeType}</Badge>}
        {entry.scopes.map((scope) => (
          <Badge key={scope} tone="busy">
            {scope}
          </Badge>
        ))}
      </div>
      {access !== 'open' && (
        <p class="notice warn">
          <Icon name="lock" /> {WHY_CLOSED[access](entry)} Try it to see the refusal.
        </p>
      )}
    </header>
  );
}
