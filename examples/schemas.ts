import { type } from 'arktype';
import { jsonSchema, Tool } from 'placard';
import * as v from 'valibot';
import { z } from 'zod';

const InvoiceQuery = z.object({ id: z.string(), asOf: z.date().optional() });
const Invoice = z.object({ id: z.string(), issued: z.date(), total: z.bigint() });

const Reminder = v.object({ id: v.string(), sendAt: v.date() });
const Dispute = type({ id: 'string', reason: "'duplicate' | 'fraud'" });

const Period = jsonSchema<{ from: Date }>(
  { type: 'object', properties: { from: { type: 'string', format: 'date-time' } }, required: ['from'] },
  { revive: true },
);

const row = { id: 'INV-1', issued: new Date('2026-03-01T09:00:00Z'), total: 9007199254740993n, margin: 0.4 };

export class Invoices {
  @Tool({ description: 'Find an invoice', input: InvoiceQuery, output: Invoice, readOnly: true })
  getInvoice({ id }: z.infer<typeof InvoiceQuery>): z.infer<typeof Invoice> {
    return { ...row, id }; // `margin` is not in Invoice, so it never leaves
  }

  @Tool({ description: 'Word a reminder', input: Reminder, readOnly: true })
  reminder({ id, sendAt }: v.InferOutput<typeof Reminder>): string {
    return `${id} is due in ${sendAt.getUTCFullYear()}`;
  }

  @Tool({ description: 'Word a dispute', input: Dispute, readOnly: true })
  dispute({ id, reason }: typeof Dispute.infer): string {
    return `${id} is disputed: ${reason}`;
  }

  @Tool({ description: 'Count invoices', input: Period, readOnly: true })
  count({ from }: { from: Date }): number {
    return row.issued >= from ? 1 : 0;
  }
}
