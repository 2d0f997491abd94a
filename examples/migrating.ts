import { createMcpHandler, McpServer, type McpHttpHandler } from '@modelcontextprotocol/server';
import { createApp, PublicError, Tool, type App } from 'placard';
import { z } from 'zod';

const InvoiceQuery = z.object({ id: z.string() });
const Invoice = z.object({ id: z.string(), total: z.number() });
type Invoice = z.infer<typeof Invoice>;

const invoices = new Map<string, Invoice>([['INV-1', { id: 'INV-1', total: 120 }]]);

/** A tool as it was written for the bare SDK. */
export function registerGetInvoice(server: McpServer): void {
  const config = { description: 'Find an invoice', inputSchema: InvoiceQuery, outputSchema: Invoice };
  server.registerTool('get_invoice', config, ({ id }, ctx) => {
    if (!ctx.http?.authInfo?.scopes.includes('billing:read')) throw new Error('Not allowed');
    const invoice = invoices.get(id);
    if (!invoice) return { content: [{ type: 'text', text: `No invoice ${id}` }], isError: true };
    return { content: [{ type: 'text', text: JSON.stringify(invoice) }], structuredContent: invoice };
  });
}

/** The same tool, moved. */
export class Billing {
  @Tool({ description: 'Find an invoice', input: InvoiceQuery, output: Invoice, scopes: ['billing:read'] })
  getInvoice({ id }: { id: string }): Invoice {
    const invoice = invoices.get(id);
    if (!invoice) throw new PublicError(`No invoice ${id}`);
    return invoice;
  }
}

function registerTheRest(server: McpServer): void {
  server.registerTool('count_invoices', {}, () => ({ content: [{ type: 'text', text: String(invoices.size) }] }));
}

export function halfMoved(): { app: App; handler: McpHttpHandler } {
  const app = createApp({ name: 'billing', version: '1.0.0', description: 'Invoices', services: [new Billing()] });
  const handler = createMcpHandler(async (): Promise<McpServer> => {
    const server = new McpServer({ name: 'billing', version: '1.0.0' });
    registerTheRest(server);
    await app.attach(server, {
      principal: ({ extra, scopes }) => (typeof extra?.sub === 'string' ? { id: extra.sub, scopes } : undefined),
      notify: handler.notify,
    });
    return server;
  });
  return { app, handler };
}
