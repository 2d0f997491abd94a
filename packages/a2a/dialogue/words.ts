import { isRecord, type Json, type JsonObject } from '../../core/json.js';

/** A longer text is saying more than yes or no. */
const LONGEST_PHRASE = 200;

const YES =
  'yes|y|yeah|yep|ok|okay|sure|(?:i )?(?:confirm|approve|agree)|confirmed|approved|go ahead|proceed|do it|' +
  '네|넵|예|응|좋아요|좋습니다|맞아요|맞습니다|확인(?:합니다)?|(?:승인|진행|동의)(?:합니다|해요|하세요|해 ?주세요|해 ?줘|할게요)?';
const STOP = 'cancel|stop|abort|never ?mind|(?:취소|중단|중지)(?:합니다|해요|하세요|해 ?주세요|해 ?줘|할게요)?|그만';
const NO =
  `no|n|nope|(?:i )?(?:decline|refuse)|declined|deny|reject|(?:do not|don['’]t)(?: do it| proceed)?|${STOP}|` +
  '아니요|아니오|아뇨|아니|아닙니다|안 ?돼요|안 ?됩니다|싫어요|하지 ?마세요|(?:거절|거부)(?:합니다|해요)?';
const COURTESY = 'please|thanks|thank you|감사합니다|부탁합니다|부탁드립니다';

/** The whole text is such phrases, so that "yes, but only half" is neither yes nor no. */
const only = (phrases: string): RegExp =>
  new RegExp(`^(?:please )?(?:${phrases})(?: (?:${phrases}|${COURTESY})){0,4}$`);
const [SAYS_YES, SAYS_NO, SAYS_STOP] = [only(YES), only(NO), only(STOP)];

const NEGATION =
  /\b(?:no|not|never|cannot|dont|except|without|instead|cancel|stop)\b|n['’]t\b|아니|아닌|아닙|않|말[고아]|빼고|마세요|하지 ?마|취소|(?:^|\s)[안못] /;

const WON = /₩|(?<![가-힣])원화?(?![가-힣])|\bwon\b|\bkrw\b/i;
const AMOUNT = /^(?:₩ ?)?(-?(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?) ?(천|만|억)? ?(?:원|won)?(?:입니다|이요|요)?$/;
const POWERS: Readonly<Record<string, number>> = { 천: 3, 만: 4, 억: 8 };

/** Without case, quotes and the punctuation that changes nothing. A question mark stays. */
export function plain(text: string): string {
  if (text.length > LONGEST_PHRASE) return '';
  return text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/["“”]|[.,!~。]+(?!\d)/g, ' ')
    .replace(/\s+/g, ' ')
    .trim();
}

/** `undefined` unless the text, in English or Korean, can mean only one of the two. */
export function yesOrNo(text: string): boolean | undefined {
  const words = plain(text);
  if (SAYS_YES.test(words)) return true;
  return SAYS_NO.test(words) ? false : undefined;
}

export function saysStop(text: string): boolean {
  return SAYS_STOP.test(plain(text));
}

/** Whether the text, in English or Korean, may be saying what it does not want. */
export function negates(text: string): boolean {
  return NEGATION.test(text.normalize('NFKC').toLowerCase());
}

/** The won has no smaller unit. With any other currency, or a field that is not said to be in won, the unit is a guess. */
function numberIn(text: string, { title, description }: JsonObject): number | undefined {
  const words = plain(text);
  // Folding would make 102 of 10².
  if (/\p{No}/u.test(text) || (/₩|원|won/.test(words) && !WON.test(JSON.stringify([title, description]))))
    return undefined;
  const [, digits, power = ''] = AMOUNT.exec(words) ?? [];
  const value = Number(`${digits?.replaceAll(',', '')}e${POWERS[power] ?? 0}`);
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? value : undefined;
}

function choicesOf(field: JsonObject): { value: Json; title?: Json }[] | undefined {
  if (Array.isArray(field.enum)) return field.enum.map((value) => ({ value }));
  const branches = field.oneOf ?? field.anyOf;
  if (!Array.isArray(branches) || !branches.every((branch) => isRecord(branch) && 'const' in branch)) return undefined;
  return (branches as JsonObject[]).map((branch) => ({ value: branch.const!, title: branch.title }));
}

function typesOf(field: JsonObject): Json[] {
  const branches = Array.isArray(field.anyOf) ? (field.anyOf as JsonObject[]) : [field];
  return branches.flatMap(({ type }) => type ?? []).filter((type) => type !== 'null');
}

export function takesAnyText(field: JsonObject): boolean {
  return !choicesOf(field) && typesOf(field).includes('string');
}

/** The value that a text gives a field with this JSON Schema, if it can give only one. */
export function valueIn(text: string, field: JsonObject): Json | undefined {
  const choices = choicesOf(field);
  if (choices) {
    const said = plain(text);
    const fits = (label: Json | undefined): boolean =>
      label !== undefined && plain(typeof label === 'string' ? label : JSON.stringify(label)) === said;
    const named = choices.filter(({ value, title }) => said && (fits(value) || fits(title)));
    return named.length === 1 ? named[0]!.value : choices.find(({ value }) => value === text.trim())?.value;
  }
  const types = typesOf(field);
  if (saysStop(text)) return undefined;
  // A bare yes or no may be about the task itself.
  if (types.includes('string')) return yesOrNo(text) === undefined ? text.trim() || undefined : undefined;
  if (types.includes('number') || types.includes('integer')) return numberIn(text, field);
  if (types.includes('boolean')) return yesOrNo(text);
  if (!types.includes('array') || !isRecord(field.items) || !choicesOf(field.items)) return undefined;
  const items = text.split(',', 100).map((item) => valueIn(item, field.items as JsonObject));
  return items.includes(undefined) ? undefined : (items as Json[]);
}
