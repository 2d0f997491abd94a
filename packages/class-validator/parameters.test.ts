// This folder compiles without emitDecoratorMetadata, as tsx and esbuild always do.
import { IsInt } from 'class-validator';
import { createApp, Prompt, Skill, Tool, type Context, type SkillMessage } from 'placard';
import { dto } from 'placard/class-validator';
import { expect, test } from 'vitest';

class RefundDto {
  @IsInt() id!: number;
  @IsInt() amount!: number;
}

const skill = (id: string) => ({ id, description: 'A skill', readOnly: true });
const use = (value: unknown) => JSON.stringify(value);
const start = (service: object) =>
  createApp({ name: 'test', version: '1.0.0', description: 'A test', store: 'memory', services: [service] });

const wrapped: MethodDecorator = (_target, _key, descriptor: PropertyDescriptor) => {
  const inner = descriptor.value;
  descriptor.value = function (...args: unknown[]) {
    return inner.apply(this, args);
  };
};

test('without metadata, a method that takes a DTO fails at start-up and is told what to write', () => {
  class Billing {
    @Tool({ description: 'A tool' }) member(request: RefundDto) {
      return request.amount;
    }
    @Tool({ description: 'A tool' }) whole(request: RefundDto) {
      return use([request]);
    }
    @Tool({ description: 'A tool' }) pattern({ amount }: RefundDto) {
      return amount;
    }
    @Tool({ description: 'A tool' }) @wrapped hidden(request: RefundDto) {
      return request.amount;
    }
    @Prompt() template(request: RefundDto) {
      return `https://example.com/${request.amount}`;
    }
    @Skill(skill('a')) skillMember(message: RefundDto) {
      return message.amount;
    }
    @Skill(skill('b')) skillWhole(request: RefundDto) {
      return use(request);
    }
    @Tool({ description: 'A tool' }) afterRegex(request: RefundDto) {
      return /^https?:\/\//.test(String(request.amount));
    }
    @Skill(skill('c')) skillId(request: RefundDto) {
      return request.id;
    }
    @Skill(skill('d')) skillPattern({ id }: RefundDto) {
      return id;
    }
    @Skill(skill('e')) @wrapped skillHidden(request: RefundDto) {
      return request.amount;
    }
    @wrapped @Skill(skill('f')) skillWrapped(request: RefundDto) {
      return request.amount;
    }
  }
  const methods = Object.getOwnPropertyNames(Billing.prototype).slice(1);
  const problems = methods.map((method) =>
    expect.objectContaining({
      code: 'NO_TYPE_METADATA',
      className: 'Billing',
      method,
      mend: expect.stringContaining('input: dto('),
    }),
  );
  expect(() => start(new Billing())).toThrow(expect.objectContaining({ problems }));
});

test('methods that need no DTO still start', async () => {
  class Billing {
    args = 1;
    @Tool({ description: 'A tool' }) none() {
      return 1;
    }
    @Tool({ description: 'A tool' }) context(_args: object, ctx: Context) {
      return ctx.signal.aborted;
    }
    @Tool({ description: 'A tool' }) named(_: object, ctx: Context) {
      return [this.args].map((_, index) => use([_, index, ctx.transport]));
    }
    @wrapped @Tool({ description: 'A tool' }) traced() {
      return 1;
    }
    @Tool({ description: 'A tool', input: dto(RefundDto) }) @wrapped explicit(request: RefundDto) {
      return request.amount;
    }
    @Skill(skill('a')) members(msg: SkillMessage) {
      return msg.text;
    }
    @Skill(skill('b')) whole(message: SkillMessage) {
      return use(message);
    }
    @wrapped @Skill(skill('c')) tracedSkill(message: SkillMessage) {
      return message.files.length;
    }
  }
  await expect(start(new Billing()).close()).resolves.toBeUndefined();
});

test('the compiler holds a method to its DTOs', () => {
  class Billing {
    // @ts-expect-error the parameter disagrees
    @Tool({ input: dto(RefundDto) }) wrongInput(request: { id: string }) {
      return request.id;
    }
    // @ts-expect-error the result disagrees
    @Tool({ output: dto(RefundDto) }) wrongOutput() {
      return { id: 1, amount: '5' };
    }
    @Tool({ output: dto(RefundDto) }) row() {
      return { id: 1, amount: 5, cost: 1 };
    }
  }
  expect(new Billing().row().amount).toBe(5);
});
