import { useSignal, useSignalEffect } from '@preact/signals';
import type { VNode } from 'preact';
import { Badge, Empty, StatusBadge, Time } from '../parts/basics.js';
import { Figure } from '../parts/content.js';
import { Json } from '../parts/json.js';
import { traffic, unseenNotifications, type Traffic } from '../state/activity.js';

function Row({ item }: { item: Traffic }): VNode {
  const open = useSignal(false);
  const isNotification = item.outcome.value === 'notification';
  return (
    <li>
      <details onToggle={({ currentTarget }) => (open.value = currentTarget.open)}>
        <summary>
          <Time at={item.at} />
          <Badge>{item.protocol}</Badge>
          <code>{item.method}</code>
          <code class="muted">{item.target}</code>
          <span class="muted">{item.caller}</span>
          <StatusBadge status={item.outcome.value} />
        </summary>
        {open.value && (
          <div class="sides">
            <Figure caption={[isNotification ? 'Received' : 'Sent']}>
              <Json value={item.message} />
            </Figure>
            {!isNotification && (
              <Figure caption={['Received']}>
                {item.replies.value.map((reply, index) => (
                  <Json key={index} value={reply} />
                ))}
              </Figure>
            )}
          </div>
        )}
      </details>
    </li>
  );
}

export function Activity(): VNode {
  const onlyNotifications = useSignal(false);
  useSignalEffect(() => {
    if (unseenNotifications.value > 0) unseenNotifications.value = 0;
  });
  const shown = traffic.value.filter(({ outcome }) => !onlyNotifications.value || outcome.peek() === 'notification');
  return (
    <div class="page">
      <header>
        <h1>Activity</h1>
        <label class="check end">
          <input type="checkbox" onChange={({ currentTarget }) => (onlyNotifications.value = currentTarget.checked)} />
          Notifications only
        </label>
        <button class="small" onClick={() => (traffic.value = [])}>
          Clear
        </button>
      </header>
      {shown.length === 0 ? (
        <Empty icon="activity" title="Nothing yet">
          This page's requests, and the notifications that it gets, appear here as they went over the wire.
        </Empty>
      ) : (
        <ol class="traffic">
          {shown.map((item) => (
            <Row key={item.id} item={item} />
          ))}
        </ol>
      )}
    </div>
  );
}
