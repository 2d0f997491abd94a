const NEWLINE = 0x0a;

/**
 * Cuts a byte stream into lines. A line past `maxBytes` is reported once, at once, and skipped. The SDK's reader
 * cannot serve here: it drops a malformed line unanswered, and ends the connection at a long one.
 */
export function lineReader(
  maxBytes: number,
  onLine: (line: Buffer) => void,
  onTooLong: () => void,
): (chunk: Buffer) => void {
  let parts: Buffer[] = [];
  let size = 0;
  const add = (part: Buffer): void => {
    if (size > maxBytes) return;
    size += part.length;
    if (size <= maxBytes) return void parts.push(part);
    parts = [];
    onTooLong();
  };
  return (chunk) => {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; start = end + 1, end = chunk.indexOf(NEWLINE, start)) {
      add(chunk.subarray(start, end));
      const line = parts.length === 1 ? parts[0]! : Buffer.concat(parts);
      parts = [];
      size = 0;
      // A lone carriage return is a blank line.
      if (line.length > 1 || (line.length === 1 && line[0] !== 0x0d)) onLine(line);
    }
    if (start < chunk.length) add(chunk.subarray(start));
  };
}
