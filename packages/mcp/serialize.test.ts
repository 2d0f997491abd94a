import { expect, test } from 'vitest';
import { dataText, serialize } from './serialize.js';

test("a result has its data's present value, however long that is or was", () => {
  const data = { note: '' };
  for (const length of [10, 5000, 6000, 10]) {
    data.note = '"'.repeat(length);
    const result = { content: [{ type: 'text', text: dataText(data) }], structuredContent: data };
    const message = { jsonrpc: '2.0', id: 'a"', result } as const;
    expect(JSON.parse(serialize(message))).toEqual(message);
  }
});
