export const TEMPLATES: Readonly<Record<string, string>> = {
  minimal: 'one small service, to start from',
  billing: 'invoices and refunds on SQLite, with sign-in, confirmations and an A2A agent',
};
