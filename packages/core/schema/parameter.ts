import { SchemaError, type Schema } from './types.js';

/** Gives the schema of a class, or undefined for a class that declares no fields. */
type ClassReader = (type: new () => object) => Schema | undefined;

const SKILL_MESSAGE_MEMBERS = new Set(['id', 'text', 'data', 'files']);
const WRITE_INPUT = "Write `input: dto(TheClass)` in the decorator, with dto from 'placard/class-validator'.";

let readClass: ClassReader | undefined;

/** `placard/class-validator` calls this when it is imported. */
export function readClassesWith(reader: ClassReader): void {
  readClass = reader;
}

/** What `emitDecoratorMetadata` recorded, if reflect-metadata is loaded. */
export function designMetadata(
  key: 'design:type' | 'design:paramtypes',
  prototype: object,
  member: string | symbol,
): unknown {
  return (Reflect as { getMetadata?(...args: unknown[]): unknown }).getMetadata?.(key, prototype, member);
}

/**
 * The schema that the first parameter of a method without `input` stands for. Such a method is otherwise given `{}`,
 * or a SkillMessage if it is a skill. One that plainly expects more is refused, so that no empty schema is published.
 */
export function schemaFromParameter(prototype: object, method: string | symbol, kind?: string): Schema | undefined {
  if (!readClass && !('classValidatorMetadataStorage' in globalThis)) return undefined;
  const types = designMetadata('design:paramtypes', prototype, method) as unknown[] | undefined;
  if (types?.length === 0) return undefined;
  const [type] = types ?? [];
  if (typeof type === 'function' && type !== Object && type !== Function) {
    const schema = readClass?.(type as new () => object);
    if (schema) return schema;
    throw readClass
      ? new SchemaError(
          'INVALID_SCHEMA',
          `the parameter's type, ${type.name}, has no class-validator decorators`,
          'Decorate its fields, or give the method an `input`.',
        )
      : new SchemaError(
          'NO_TYPE_METADATA',
          `the parameter's type, ${type.name}, is not read`,
          `Add \`import 'placard/class-validator'\`, or write \`input: dto(${type.name})\`.`,
        );
  }

  const use = useOfFirstParameter(Reflect.get(prototype, method));
  if (use === 'hidden') {
    if (!readClass || types || kind === 'skill') return undefined;
    throw new SchemaError(
      'NO_TYPE_METADATA',
      'another decorator wraps the method and the runner emits no type metadata, so its parameter cannot be known',
      `${WRITE_INPUT} If it takes no arguments, write \`input: z.object({})\`.`,
    );
  }
  const expectsMore = kind === 'skill' ? use?.some((member) => !SKILL_MESSAGE_MEMBERS.has(member)) : use !== undefined;
  if (!expectsMore) return undefined;
  const cause = types
    ? 'its type is not a class that exists at run time (an interface, a union or an `import type`)'
    : 'no type metadata was emitted (tsx and esbuild emit none; tsc needs emitDecoratorMetadata and reflect-metadata)';
  throw new SchemaError('NO_TYPE_METADATA', `the method reads a parameter that has no schema: ${cause}`, WRITE_INPUT);
}

/** The members that a method reads from its first parameter; undefined if it does not use that parameter at all. */
function useOfFirstParameter(method: unknown): string[] | 'hidden' | undefined {
  const source = Function.prototype.toString.call(method).replace(/\/\*[^]*?\*\/|^\s*\/\/.*$/gm, '');
  const [head = '', parameter] = /^[^(]*\(\s*(\.\.\.|\{[^}]*\}|[\p{ID_Continue}$]+)?/u.exec(source) ?? [];
  const body = source.slice(head.length);
  if (parameter === '...' || (parameter === undefined && /\[native code\]|\(\s*this,\s*arguments\b/.test(body)))
    return 'hidden';
  if (parameter === undefined) return undefined;
  if (parameter.startsWith('{')) {
    const members = [...parameter.matchAll(/[{,]\s*([\p{ID_Continue}$]+)/gu)].map(([, name]) => name!);
    return /^\{\s*\}$/.test(parameter) ? undefined : members;
  }
  // Text in quotes may hold the parameter's name as a word. Of a template, only its substitutions are code.
  const code = body.replace(/'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|`(?:\\.|[^`\\])*`/g, (text) =>
    text.startsWith('`') ? (text.match(/\$\{[^}]*/g) ?? []).join(' ') : ' ',
  );
  const name = parameter.replaceAll('$', '\\$');
  const uses = [...code.matchAll(new RegExp(`(?<![\\w$]|[^.]\\.)${name}(?![\\w$:])(?:\\??\\.([\\w$]+))?`, 'g'))];
  return uses.length === 0 ? undefined : uses.flatMap(([, member]) => member ?? []);
}
