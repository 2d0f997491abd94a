import { effect, signal, type Signal } from '@preact/signals';

/** A signal that outlives a reload of the tab. */
export function stored<T>(name: string, initial: T, storage = sessionStorage): Signal<T> {
  const saved = storage.getItem(`placard.${name}`);
  const value = signal(saved === null ? initial : (JSON.parse(saved) as T));
  effect(() => storage.setItem(`placard.${name}`, JSON.stringify(value.value)));
  return value;
}

/** Gives the one value for each key, so that a view finds its form and its result again when it comes back. */
export function kept<T, Args extends unknown[] = []>(make: (...args: Args) => T): (key: string, ...args: Args) => T {
  const values = new Map<string, T>();
  return (key, ...args) => {
    if (!values.has(key)) values.set(key, make(...args));
    return values.get(key)!;
  };
}
