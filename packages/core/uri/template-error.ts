/** A URI template that cannot be used, or cannot be filled with the values given. */
export class TemplateError extends Error {
  override name = 'TemplateError';

  constructor(template: string, problem: string) {
    super(`The URI template ${JSON.stringify(template)} ${problem}`);
  }
}
