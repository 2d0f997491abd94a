/** Secrets are looked up by their digest, so the time a lookup takes tells nothing of a secret's characters. */
export function digest(secret: string): string {
  // Loaded here, so that a stdio server does not pay for node:crypto at start-up.
  return process.getBuiltinModule('node:crypto').hash('sha256', secret, 'base64');
}
