import type { SkillFacet } from '../../core/catalog/handler.js';

/** What a request is about is said early, and the work must not grow with an attached document. */
const READ_CHARACTERS = 1000;
const LEAST_SCORE = 0.3;
const LEAST_LEAD = 1.25;
const TAG_BONUS = 0.2;
/** Scripts in which a character is a syllable or a word. */
const DENSE = /[\p{Script=Han}\p{Script=Hangul}\p{Script=Hiragana}\p{Script=Katakana}]/u;

type Profile = ReadonlySet<string>;

const profiles = new WeakMap<SkillFacet, { texts: Profile[]; tags: Profile[] }>();

/** Short runs of characters, which need no knowledge of a language's words or endings. */
function profileOf(text: string): Profile {
  const folded = text.slice(0, READ_CHARACTERS).normalize('NFKC').toLowerCase();
  const runs = new Set<string>();
  for (const [word] of folded.matchAll(/[\p{L}\p{M}]+/gu)) {
    const size = DENSE.test(word) ? 2 : 4;
    const padded = size === 2 ? word : ` ${word}`;
    for (let at = 0; at === 0 || at + size <= padded.length; at++) runs.add(padded.slice(at, at + size));
  }
  return runs;
}

function shared(one: Profile, other: Profile): number {
  let count = 0;
  for (const run of one) if (other.has(run)) count++;
  return count;
}

function scoreOf(skill: SkillFacet, said: Profile): number {
  let known = profiles.get(skill);
  if (!known) {
    const texts = [...skill.examples, `${skill.name} ${skill.tags.join(' ')}`, skill.description];
    const usable = (all: readonly string[]): Profile[] => all.map(profileOf).filter(({ size }) => size > 0);
    profiles.set(skill, (known = { texts: usable(texts), tags: usable(skill.tags) }));
  }
  const cosines = known.texts.map((text) => shared(text, said) / Math.sqrt(text.size * said.size));
  return Math.max(0, ...cosines) + (known.tags.some((tag) => shared(tag, said) === tag.size) ? TAG_BONUS : 0);
}

/** The skill that a text is clearly most like. It cannot tell "refund" from "do not refund", so this is only a guess. */
export function likeliest<T extends { readonly skill?: SkillFacet }>(
  text: string,
  handlers: readonly T[],
): T | undefined {
  const said = profileOf(text);
  if (said.size === 0) return undefined;
  const [best, second] = handlers
    .map((handler) => ({ handler, score: scoreOf(handler.skill!, said) }))
    .sort((a, b) => b.score - a.score);
  return best && best.score >= Math.max(LEAST_SCORE, (second?.score ?? 0) * LEAST_LEAD) ? best.handler : undefined;
}
