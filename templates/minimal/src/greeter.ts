import { Prompt, Resource, Tool } from 'placard';
import { z } from 'zod';

const HELLO = { en: 'Hello', es: 'Hola', ko: '안녕하세요' };

const Person = z.object({
  name: z.string().min(1).describe('Who to greet'),
  language: z.enum(['en', 'es', 'ko']).default('en').describe('The language of the greeting'),
});
type Person = z.infer<typeof Person>;

const Greeting = z.object({ text: z.string() });
type Greeting = z.infer<typeof Greeting>;

export class Greeter {
  @Tool({ description: 'Greet somebody', input: Person, output: Greeting, readOnly: true })
  greet({ name, language }: Person): Greeting {
    return { text: `${HELLO[language]}, ${name}!` };
  }

  @Resource('greeter://languages', { description: 'The word for hello in each language' })
  languages(): Record<string, string> {
    return HELLO;
  }

  @Prompt({ description: 'Draft a welcome note', input: Person })
  welcome({ name, language }: Person): string {
    return `Write a short welcome note to ${name}. Start it with "${HELLO[language]}", and keep to that language.`;
  }
}
