import type { NewInvoice } from './ledger.js';

const business = { description: 'Business plan', amount: 1_000_000 };
const team = { description: 'Team plan', amount: 300_000 };
const storage = { description: 'Extra storage', amount: 50_000 };
const support = { description: 'Priority support', amount: 250_000 };

export const SAMPLE_INVOICES: readonly NewInvoice[] = [
  { id: 'INV-1201', customerId: 'C-5678', month: '2026-02', lines: [business, support], paid: 1_250_000 },
  { id: 'INV-1234', customerId: 'C-5678', month: '2026-03', lines: [business, support], paid: 1_250_000 },
  { id: 'INV-1270', customerId: 'C-5678', month: '2026-04', lines: [business, support, storage], paid: 0 },
  { id: 'INV-2001', customerId: 'C-1001', month: '2026-04', lines: [team], paid: 300_000 },
  { id: 'INV-2002', customerId: 'C-1001', month: '2026-05', lines: [team, support, support], paid: 800_000 },
  { id: 'INV-3001', customerId: 'C-1002', month: '2026-03', lines: [team, storage], paid: 200_000 },
];
