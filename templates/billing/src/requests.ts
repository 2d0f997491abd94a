// Reads English and Korean requests. A field that is not certain is left out, and Placard asks for it.
import type { SkillMessage } from 'placard';
import type { Language, RefundRequest, ReviewRequest } from './schemas.js';

const CUSTOMER = /\bC-\d+\b/gi;
const INVOICE = /\bINV-\d+\b/gi;
const NUMBER = String.raw`[1-9]\d{0,2}(?:,\d{3}){1,4}|[1-9]\d{0,14}`;
const AMOUNT = new RegExp(
  String.raw`(?:₩|KRW) ?(${NUMBER})(?![\d,]* ?[만천])|(${NUMBER}) ?(?:won\b|KRW\b|(만|천)? ?원)`,
  'i',
);
const UNITS: Record<string, number> = { 만: 10_000, 천: 1000 };
const REASON = /(?:\breason|사유|이유) ?:(.*)/is;
/** Words that cannot change what an amount means, as "half of", "all but", "not" and "빼고" do. */
const PLAIN_WORD =
  /^(?:please|can|could|you|refund|make|issue|an?|the|of|on|for|from|invoice|(?:청구서|결제)?(?:[을를의만]|에서|중)?|(?:환불)?(?:처리)?해?(?:주세요|주십시오|줘|줘요|부탁해요|부탁드립니다)?)$/i;
const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const MONTH = new RegExp(
  String.raw`\b(?:(?!may (?:i|we|be|have)\b)(${MONTHS.join('|')})\b|(\d\d?) ?월|\d{4}-(\d\d)\b)`,
  'gi',
);

function only<T>(values: readonly T[]): T | undefined {
  return new Set(values).size === 1 ? values[0] : undefined;
}

function idIn(text: string, pattern: RegExp): string | undefined {
  return only(text.toUpperCase().match(pattern) ?? []);
}

function languageOf(text: string): Language | undefined {
  return /\p{Script=Hangul}/u.test(text) ? 'ko' : undefined;
}

function known<T extends object>(fields: T): Partial<T> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Partial<T>;
}

/** An amount counts only if it is in won and the rest of the text says nothing but "refund this". */
function amountIn(text: string): number | undefined {
  const [written, afterSign, beforeUnit, unit = ''] = AMOUNT.exec(text) ?? [];
  if (!written) return undefined;
  // The amount must start its word, so that nothing is read from "-5 won" or "1.500 won".
  const words = text
    .replace(written, '\0')
    .replace(/[,.!?]+(?= |$)/g, '')
    .split(' ');
  if (!words.every((word) => PLAIN_WORD.test(word.replace(/^\0/, '')))) return undefined;
  return Number((afterSign ?? beforeUnit)!.replaceAll(',', '')) * (UNITS[unit] ?? 1);
}

export function readRefund(message: Pick<SkillMessage, 'text'>): Partial<RefundRequest> {
  const [request = '', reason] = message.text.normalize('NFKC').replace(/\s+/g, ' ').split(REASON);
  const invoiceId = idIn(request, INVOICE);
  return known({
    invoiceId,
    amount: amountIn(invoiceId ? request.replace(INVOICE, ' ') : request),
    reason: reason?.trim(),
    language: languageOf(request),
  });
}

export function readReview(message: Pick<SkillMessage, 'text'>): Partial<ReviewRequest> {
  const text = message.text.normalize('NFKC');
  const rest = text.replace(CUSTOMER, ' ').replace(INVOICE, ' ');
  const months = Array.from(rest.matchAll(MONTH), ([, name, korean, iso]) =>
    name ? MONTHS.indexOf(name.toLowerCase()) + 1 : Number(korean ?? iso),
  );
  return known({
    customerId: idIn(text, CUSTOMER),
    month: only(months),
    year: only((rest.match(/\b20\d\d\b/g) ?? []).map(Number)),
    language: languageOf(text),
  });
}
