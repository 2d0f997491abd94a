// Run in both dialects, by tsc, tsx and vitest.
import { Service, Tool } from 'placard';
import { harness } from 'placard/testing';

/** Another library's decorator, which replaces the method. */
function Shout(method: any, context: any, descriptor?: any): any {
  const wrap = (inner: any) =>
    function (this: unknown, ...args: unknown[]) {
      return `${inner.apply(this, args)}!`;
    };
  return typeof context === 'object' ? wrap(method) : { ...descriptor, value: wrap(descriptor.value) };
}

let dialect = '';
function NoteDialect(_target: any, context: any): void {
  dialect = typeof context === 'object' ? 'standard' : 'legacy';
}

@Service({ scopes: ['base'] })
class Base {
  #secret = 'private';

  @NoteDialect @Tool() field() {
    return this.#secret;
  }
  @Tool() replaced() {
    return 'base';
  }
  @Tool({ name: 'old_name', scopes: ['admin'] }) renamed() {
    return 'base';
  }
  @Shout @Tool() above() {
    return 'above';
  }
  @Tool() @Shout below() {
    return 'below';
  }
}

class Derived extends Base {
  override replaced() {
    return 'derived';
  }
  @Tool({ name: 'new_name' }) override renamed() {
    return 'renamed';
  }
  @Tool() added() {
    return 'added';
  }
}

export async function observe() {
  const admin = harness(new Derived(), { as: { id: 'admin', scopes: ['base', 'admin'] } });
  const results: Record<string, unknown> = {};
  for (const name of (await admin.list()).tools) results[name] = await admin.callTool(name);
  return {
    dialect,
    results,
    ofBase: (await harness(new Base(), { as: { id: 'admin', scopes: ['base', 'admin'] } }).list()).tools,
    withoutAdmin: (await admin.as({ id: 'clerk', scopes: ['base'] }).list()).tools,
    withoutScopes: (await admin.as(undefined).list()).tools,
    plainCall: new Derived().field(),
  };
}
