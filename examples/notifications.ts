import { Resource, Service, Tool } from 'placard';
import type { Context, NotificationsHook } from 'placard';
import { z } from 'zod';

const Sale = z.object({ item: z.string() });

const alsoTheTotal: NotificationsHook = ({ event }) =>
  event.type === 'resource_updated' ? [event, { type: 'resource_updated', uri: 'stock://total' }] : true;

@Service({ notifications: alsoTheTotal })
export class Stock {
  readonly #sold: string[] = [];

  @Tool({ description: 'Sell one', input: Sale })
  async sell({ item }: z.infer<typeof Sale>, ctx: Context): Promise<void> {
    this.#sold.push(item);
    await ctx.notify.resourceUpdated(`stock://items/${encodeURIComponent(item)}`);
  }

  @Resource('stock://items/{item}')
  item({ item }: { item: string }): object {
    return { sold: this.#sold.filter((each) => each === item).length };
  }

  @Resource('stock://total')
  total(): object {
    return { sold: this.#sold.length };
  }
}
