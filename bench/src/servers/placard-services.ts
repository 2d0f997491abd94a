import { Completion, Prompt, Resource, Tool, type CompletionRequest } from 'placard';
import { customersLike, invoiceText, jobs, PROMPT, PromptInput, reminder, TEMPLATE, type Job } from '../work.js';

function toolService(job: Job): object {
  const { name, description, input, output } = job;
  class Tools {
    @Tool({ name, description, input, output })
    run(args: unknown): never {
      return job.run(args as never) as never;
    }
  }
  return new Tools();
}

function templateService(book: number): object {
  class Book {
    @Resource(`bench://books/${book}/invoices/{id}` as typeof TEMPLATE, { name: `book_${book}` })
    read({ id }: { id: string }): string {
      return invoiceText(id);
    }
  }
  return new Book();
}

class Library {
  @Resource(TEMPLATE)
  invoice({ id }: { id: string }): string {
    return invoiceText(id);
  }

  @Prompt({ ...PROMPT, input: PromptInput })
  reminder({ customerId }: { customerId: string }): string {
    return reminder(customerId);
  }

  @Completion({ prompt: PROMPT.name, argument: 'customerId' })
  customers({ value }: CompletionRequest): string[] {
    return customersLike(value);
  }
}

export function services({ tools, templates = 0 }: { tools?: number; templates?: number }): object[] {
  const books = Array.from({ length: templates }, (_, book) => templateService(book));
  return [...jobs(tools).map(toolService), new Library(), ...books];
}

/** The limit still counts each request. */
export const rateLimit = { requestsPerMinute: 999_999_999 };
