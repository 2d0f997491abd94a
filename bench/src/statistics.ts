export function percentile(values: readonly number[], rank: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor((values.length * rank) / 100))]!;
}

export const median = (values: readonly number[]): number => percentile(values, 50);
