/** A longer timer overflows, and Node then fires it at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;
