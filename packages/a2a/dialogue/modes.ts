import type { Message } from '@a2a-js/sdk';
import { ContentTypeNotSupportedError } from '@a2a-js/sdk/errors';
import type { SkillFacet } from '../../core/catalog/handler.js';

const essenceOf = (type: string): string => type.split(';', 1)[0]!.trim().toLowerCase();

function accepts(modes: readonly string[], type: string): boolean {
  const essence = essenceOf(type);
  const fitting = [essence, `${essence.split('/', 1)[0]}/*`, '*/*'];
  return modes.some((mode) => fitting.includes(essenceOf(mode)));
}

/** Refuses a part that the skill has not declared, and a file that typed input would drop. */
export function checkModes({ id, inputModes, takesMessage, extract }: SkillFacet, { parts }: Message): void {
  for (const { content, mediaType } of parts) {
    const isFile = content?.$case === 'raw' || content?.$case === 'url';
    if (isFile && !takesMessage && !extract) throw new ContentTypeNotSupportedError(`The skill ${id} takes no files`);
    const type = mediaType || (isFile ? 'application/octet-stream' : '');
    if (!inputModes || !type || accepts(inputModes, type)) continue;
    throw new ContentTypeNotSupportedError(`The skill ${id} takes only: ${inputModes.join(', ')}`);
  }
}
