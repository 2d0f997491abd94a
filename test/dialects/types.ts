// Compiled in both dialects. Each `@ts-expect-error` fails the build if the compiler accepts the line below it.
import { Completion, image, Prompt, Resource, Service, Skill, Tool, user, withContent } from 'placard';
import type { CompletionRequest, Context, Hook, SkillMessage } from 'placard';
import { harness } from 'placard/testing';
import { z } from 'zod';

const Query = z.object({ id: z.string(), at: z.date(), limit: z.number().default(10) });
const Row = z.object({ id: z.string(), state: z.enum(['open', 'paid']), tags: z.array(z.string()) });
type Query = z.infer<typeof Query>;
type Row = z.infer<typeof Row>;
const row: Row = { id: '1', state: 'open', tags: [] };

@Service({ authorize: ({ service }: Hook<Accepted>) => service.open })
export class Accepted {
  open = true;

  @Tool({ input: Query, output: Row, idempotencyKey: (query) => query.id, authorize: ({ args }) => args.limit < 100 })
  exact(_query: Query, _ctx: Context): Row {
    return row;
  }

  @Tool({ input: Query, output: Row })
  async fewerFields(_query: { id: string }) {
    return { ...row, extra: 1 };
  }

  @Tool({ output: Row })
  constant() {
    return { id: '1', state: 'open', tags: ['a'] } as const;
  }

  @Tool({ output: Row })
  illustrated() {
    return withContent(row, image(new Uint8Array(), 'image/png'));
  }

  @Tool({ input: Query })
  @Skill({ id: 'stacked' })
  stacked(query: Query) {
    return query.id;
  }

  @Skill()
  chat(message: SkillMessage) {
    return message.text;
  }

  @Resource('shop://{id}/{path*}{?fields}')
  item(variables: { id: string; path: string[]; fields?: string }) {
    return variables;
  }

  @Prompt({ input: z.object({ count: z.number() }) })
  brief({ count }: { count: number }) {
    return [user(String(count)), 'More'];
  }

  @Completion({ prompt: 'brief', argument: 'count' })
  counts({ value }: CompletionRequest) {
    return [value];
  }

  @Tool()
  async asking(_: object, ctx: Context) {
    const form = await ctx.ask('When?', z.object({ at: z.date() }));
    const stepped: { at: string } = await ctx.step('now', () => ({ at: new Date() }));
    // @ts-expect-error a declined form is undefined
    return form.at.getTime() + stepped.at;
  }
}

export class Rejected {
  // @ts-expect-error the parameter has the wrong type
  @Tool({ input: Query })
  wrongType(_query: { id: number }) {}

  // @ts-expect-error the parameter wants a field that the schema lacks
  @Tool({ input: Query })
  extraField(_query: Query & { other: string }) {}

  // @ts-expect-error an optional field is taken for granted
  @Tool({ input: z.object({ id: z.string().optional() }) })
  narrowed(_query: { id: string }) {}

  // @ts-expect-error there is no schema for the parameter
  @Tool()
  unchecked(_query: { id: string }) {}

  // @ts-expect-error the second parameter is the context
  @Tool({ input: Query })
  wrongContext(_query: Query, _other: string) {}

  // @ts-expect-error the result lacks a field
  @Tool({ output: Row })
  missingField() {
    return { id: '1' };
  }

  // @ts-expect-error the promised result has the wrong type
  @Tool({ output: Row })
  async wrongResult() {
    return { ...row, id: 1 };
  }

  // @ts-expect-error the result may be absent
  @Tool({ output: Row })
  maybe(): Row | undefined {
    return undefined;
  }

  // @ts-expect-error the template has no such variable
  @Resource('shop://{id}')
  wrongVariable(_variables: { key: string }) {}

  // @ts-expect-error a query variable may be absent
  @Resource('shop://all{?page}')
  requiredQuery(_variables: { page: string }) {}

  // @ts-expect-error a prompt gives messages, not data
  @Prompt()
  data() {
    return { a: 1 };
  }

  // @ts-expect-error a completion gives strings
  @Completion({ prompt: 'data', argument: 'a' })
  numbers() {
    return [1];
  }

  // @ts-expect-error the skill's parameter disagrees with its schema
  @Skill({ input: Query })
  skill(_message: SkillMessage) {}

  // @ts-expect-error a hook's arguments are typed too
  @Tool({ input: Query, idempotencyKey: (query) => query.requestId })
  keyed() {}
}

declare module 'placard' {
  interface Locals {
    tenantName?: string;
  }
}

export async function typedCalls(ctx: Context): Promise<unknown[]> {
  const { call } = harness(new Accepted());
  const found: Row = await call.exact({ id: '1', at: new Date(), limit: 1 });
  const unwrapped: Row = await call.illustrated();
  const said: string = await call.chat('Hello');
  const tenant: string | undefined = ctx.locals.tenantName;
  // @ts-expect-error the argument has the wrong type
  await call.exact({ id: 1 });
  // @ts-expect-error it is no method
  await call.open();
  // @ts-expect-error no such local was declared
  return [found, unwrapped, said, tenant, ctx.locals.other];
}
