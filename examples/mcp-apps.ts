import { createApp, Resource, Tool, type App } from 'placard';
import { z } from 'zod';

const Balance = z.object({ customerId: z.string(), due: z.number() });
type Balance = z.infer<typeof Balance>;

export class Accounts {
  constructor(private readonly page: string) {}

  @Tool({
    description: "Show a customer's balance",
    input: z.object({ customerId: z.string() }),
    output: Balance,
    readOnly: true,
    view: 'ui://accounts/balance.html',
  })
  showBalance({ customerId }: { customerId: string }): Balance {
    return { customerId, due: 120 };
  }

  @Resource('ui://accounts/balance.html', {
    _meta: { ui: { csp: { resourceDomains: ['https://cdn.example.com'] }, prefersBorder: true } },
  })
  balanceView(): string {
    return this.page;
  }

  @Tool({ description: 'The balances of the last months', readOnly: true, _meta: { ui: { visibility: ['app'] } } })
  history(): { months: number[] } {
    return { months: [80, 95, 120] };
  }
}

/** `page` is a whole HTML document, with its scripts and styles inlined or on the origins that `csp` names. */
export function accountsApp(page: string): App {
  return createApp({ name: 'accounts', version: '1.0.0', description: 'Balances', services: [new Accounts(page)] });
}
