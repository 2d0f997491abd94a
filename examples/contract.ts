// Try it: `placard contract examples/contract.ts --file c.json`, then the same with CHANGED=1 and --check.
import { createApp, Tool, type App } from 'placard';
import { z } from 'zod';

class Recorded {
  @Tool({ description: 'Refund an invoice', input: z.object({ invoiceId: z.string(), amount: z.int().max(1000) }) })
  refund({ invoiceId }: { invoiceId: string }): string {
    return `Refunded ${invoiceId}`;
  }
}

class Changed {
  @Tool({
    description: 'Refund an invoice',
    input: z.object({ invoiceId: z.string(), amount: z.int().max(500), note: z.string().optional() }),
    scopes: ['refund'],
  })
  refund({ invoiceId }: { invoiceId: string }): string {
    return `Refunded ${invoiceId}`;
  }
}

const service = process.env.CHANGED ? new Changed() : new Recorded();

export const app: App = createApp({ name: 'refunds', version: '1.0.0', description: 'Refunds', services: [service] });
