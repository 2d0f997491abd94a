/** Something that opens at its first use. A failed attempt is not remembered, so the next use tries again. */
export class Lazy<T> {
  /** Set once it is open. */
  value: T | undefined;
  #opening: Promise<T> | undefined;

  constructor(private readonly open: () => Promise<T>) {}

  get(): Promise<T> {
    return (this.#opening ??= this.open().then(
      (value) => (this.value = value),
      (error: unknown) => {
        this.#opening = undefined;
        throw error;
      },
    ));
  }

  /** Waits for an attempt under way, and starts none. */
  async ifOpened(): Promise<T | undefined> {
    return this.#opening?.catch(() => undefined);
  }
}
