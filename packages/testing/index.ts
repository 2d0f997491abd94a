export { harness } from './harness.js';
export type { Answer, Answers, Harness, HarnessCallOptions, HarnessOptions, Question } from './types.js';
