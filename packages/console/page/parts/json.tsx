import type { VNode } from 'preact';

/** A node for each token of a longer text would stall the page. */
const MOST_COLOURED = 100_000;
const TOKEN = /("(?:[^"\\]|\\.)*":?|-?\d[\d.e+-]*|true|false|null)/;

function kindOf(token: string): string {
  if (!token.startsWith('"')) return 'literal';
  return token.endsWith(':') ? 'key' : 'string';
}

export function Json({ value }: { value: unknown }): VNode {
  const text = JSON.stringify(value, null, 2);
  const pieces = text.length > MOST_COLOURED ? [text] : text.split(TOKEN);
  return (
    <pre class="json">
      {pieces.map((piece, index) => (index % 2 ? <span class={kindOf(piece)}>{piece}</span> : piece))}
    </pre>
  );
}

/** Text as it is. An object or a list in JSON is laid out, unless parsing would change it, as it does a long number. */
export function Text({ text }: { text: string }): VNode {
  try {
    const value: unknown = JSON.parse(text);
    if (typeof value === 'object' && JSON.stringify(value) === text) return <Json value={value} />;
  } catch {
    // Plain text.
  }
  return <pre>{text}</pre>;
}
