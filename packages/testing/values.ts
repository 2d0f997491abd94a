import type { Handler } from '../core/catalog/handler.js';
import { toBase64 } from '../core/content.js';
import { randomId } from '../core/digest.js';
import type { Json } from '../core/json.js';
import type { Output } from '../core/outcome.js';
import { toJson } from '../core/schema/index.js';
import type { SkillMessage } from '../core/skill.js';

function skillMessageJson(given: string | Partial<SkillMessage> = {}): Json {
  const { id = randomId(), text = '', data = {}, files = [] } = typeof given === 'string' ? { text: given } : given;
  return toJson({
    id,
    text,
    data,
    files: files.map(({ bytes, ...file }) => ({ ...file, base64: bytes && toBase64(bytes) })),
  });
}

/** A method's argument as it would come over the wire. */
export function toRawArgs(handler: Handler, args: unknown): Json {
  if (handler.template) return handler.template.expand((args ?? {}) as Record<string, string>);
  if (handler.skill?.takesMessage) return skillMessageJson(args as string | undefined);
  return toJson(handler.kind === 'completion' ? { arguments: {}, ...(args as object) } : (args ?? {}));
}

/**
 * What left the pipeline, in the types that the method has. Where no schema has trimmed it, that is what the method
 * `returned`; a call that joined an earlier one has only what was stored.
 */
export function toValue({ output: codec }: Handler, output: Output, returned: { value: unknown } | undefined): unknown {
  const { data, content, contents, values, raw } = output;
  const [first] = contents ?? content ?? [];
  const text = first && 'text' in first ? first.text : undefined;
  if (values ?? raw) return values ?? raw;
  if (codec) return codec.revive(contents ? (JSON.parse(text!) as Json) : data!);
  if (data !== undefined && content) return data;
  return returned ? returned.value : data !== undefined ? data : text;
}
