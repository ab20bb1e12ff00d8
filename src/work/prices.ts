// What the host's work costs a run. A price is set so that a unit of fuel takes the host about as long as it takes a
// kernel. Charges are recorded, so a change here leaves old traces as they are.

export const PRICES = {
  effect: 2000,
  /** Of an effect's input or result, or of a value that the store gives. */
  character: 1,
  statement: 10_000,
  /** That a statement gives or changes. */
  row: 500,
} as const;
