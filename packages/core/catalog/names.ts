import type { Complain } from '../problems.js';

const PUBLISHED_NAME = /^[\w.-]{1,128}$/;

/** `getInvoicePDF` becomes `get_invoice_pdf`. */
export function snakeCase(method: string): string {
  return method
    .replace(/^#/, '')
    .replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, '_')
    .toLowerCase();
}

export function checkName(name: string, complain: Complain): void {
  if (PUBLISHED_NAME.test(name)) return;
  complain(
    'INVALID_NAME',
    `${JSON.stringify(name)} is not a name that clients accept`,
    'Use 1 to 128 letters, digits, underscores, hyphens or dots.',
  );
}

/** Puts the prefix after the scheme, which may carry meaning (`ui://`) and cannot hold an underscore. */
export function prefixUri(uri: string, prefix: string): string {
  return uri.replace(/^[^:]*:(\/\/)?/, (scheme) => scheme + prefix);
}
