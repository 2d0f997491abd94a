import { firstParameterOf, type Parameter } from './first-parameter.js';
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
export function schemaFromParameter(
  prototype: object,
  method: string | symbol,
  kind: 'tool' | 'skill' | 'prompt',
): Schema | undefined {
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

  const parameter = firstParameterOf(Reflect.get(prototype, method));
  if (parameter === 'hidden') {
    if (!readClass || types || kind === 'skill') return undefined;
    throw new SchemaError(
      'NO_TYPE_METADATA',
      'another decorator wraps the method and the runner emits no type metadata, so its parameter cannot be known',
      `${WRITE_INPUT} If it takes no arguments, write \`input: z.object({})\`.`,
    );
  }
  if (!parameter || (kind === 'skill' && isMessage(parameter, readClass !== undefined && !types))) return undefined;
  const cause = types
    ? 'its type is not a class that exists at run time (an interface, a union or an `import type`)'
    : 'no type metadata was emitted (tsx and esbuild emit none; tsc needs emitDecoratorMetadata and reflect-metadata)';
  throw new SchemaError(
    'NO_TYPE_METADATA',
    `the method reads a parameter that has no schema: ${cause}`,
    kind === 'skill' ? `${WRITE_INPUT} If it takes a SkillMessage, call the parameter \`message\`.` : WRITE_INPUT,
  );
}

/** Where a DTO is possible and the method hands the parameter on whole, only its name tells the two apart. */
function isMessage({ name, members, handedOn }: Parameter, mayBeDto: boolean): boolean {
  if (!members.every((member) => SKILL_MESSAGE_MEMBERS.has(member))) return false;
  return !handedOn || !mayBeDto || /message|msg/i.test(name);
}
