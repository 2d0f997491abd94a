import { createApp, Service, Tool } from 'placard';
import type { AppOptions, AuditEvent } from 'placard';
import { z } from 'zod';

const Account = z.object({ tenant: z.string() });

@Service({ scopes: ['accounts:read'] })
export class Accounts {
  @Tool({ input: Account, readOnly: true, authorize: ({ principal, args }) => args.tenant === principal.tenant })
  balance({ tenant }: z.infer<typeof Account>): string {
    return `${tenant} has 100`;
  }

  @Tool({
    scopes: ['accounts:write'],
    visible: (principal) => principal.claims.staff === true,
    rateLimit: { requestsPerMinute: 10 },
  })
  closeBooks(): string {
    return 'Closed';
  }

  @Tool({ transports: ['stdio'] })
  dumpState(): string {
    return 'All well';
  }
}

export const trail: AuditEvent[] = [];

export const options: AppOptions = {
  name: 'accounts',
  version: '1.0.0',
  description: 'Balances',
  services: [new Accounts()],
  impliedScopes: { 'accounts:write': ['accounts:read'] },
  rateLimit: { requestsPerMinute: 120, key: ({ principal }) => principal.tenant ?? principal.id },
  audit: (event) => trail.push(event),
};

export const app = createApp(options);
