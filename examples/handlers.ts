import { assistant, Completion, createApp, image, link, Prompt, PublicError, Resource, Tool, user } from 'placard';
import type { CompletionRequest, Context, Hook, Messages } from 'placard';
import { z } from 'zod';

const Book = z.object({ isbn: z.string(), title: z.string(), added: z.date() });
const Search = z.object({ words: z.string().describe('Words of the title') });
const Review = z.object({ isbn: z.string(), tone: z.enum(['kind', 'frank']) });

export class Library {
  readonly books = [{ isbn: '978-0', title: 'Ledgers for Poets', added: new Date('2026-03-01'), costPrice: 900 }];

  @Tool({ description: 'Find a book by its title', input: Search, output: Book, readOnly: true })
  findBook({ words }: z.infer<typeof Search>): z.infer<typeof Book> {
    const book = this.books.find(({ title }) => title.includes(words));
    if (!book) throw new PublicError(`No title has "${words}"`, { code: 'not_found' });
    return book;
  }

  @Tool({ description: 'Draw the shelves', readOnly: true })
  drawShelves(_: object, ctx: Context): unknown[] {
    ctx.progress(1, 2, 'Drawing');
    ctx.log.info('Drew the shelves', { books: this.books.length });
    return ['The shelves today:', image(new Uint8Array([137, 80, 78, 71]), 'image/png'), link('library://books/978-0')];
  }

  @Resource('library://books/{isbn}', {
    output: Book,
    list: ({ service }: Hook<Library>) => service.books.map(({ isbn }) => `library://books/${isbn}`),
  })
  book({ isbn }: { isbn: string }): z.infer<typeof Book> | undefined {
    return this.books.find((book) => book.isbn === isbn);
  }

  @Prompt({ description: 'Review a book', input: Review })
  review({ isbn, tone }: z.infer<typeof Review>): Messages[] {
    return [user(`Write a ${tone} review of this book.`, link(`library://books/${isbn}`)), assistant('Here it is:')];
  }

  @Completion({ prompt: 'review', argument: 'isbn' })
  isbns({ value }: CompletionRequest): string[] {
    return this.books.map(({ isbn }) => isbn).filter((isbn) => isbn.startsWith(value));
  }
}

export const app = createApp({
  name: 'library',
  version: '1.0.0',
  description: 'Finds books',
  services: [new Library()],
});
