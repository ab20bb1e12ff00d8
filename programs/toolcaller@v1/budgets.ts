// How a model's context window is shared out.

/** A guess on the safe side, because code and JSON take more tokens than prose. */
export const CHARS_PER_TOKEN = 3;
export const MIN_WINDOW_TOKENS = 2048;

/** A larger window is not filled: each step pays for all that is in it. */
const MAX_WINDOW_TOKENS = 200_000;
const MIN_DIGEST_CHARS = 500;

export interface Budgets {
  windowTokens: number;
  outputTokens: number;
  /** The system prompt, the tool and the messages together. */
  inputTokens: number;
  promptChars: number;
}

export function budgetsFor(contextWindow: number, maxOutputTokens: number): Budgets {
  const windowTokens = Math.min(contextWindow, MAX_WINDOW_TOKENS);
  const outputTokens = Math.min(maxOutputTokens, Math.floor(windowTokens / 2));
  const inputTokens = Math.floor((windowTokens - outputTokens) * 0.95);
  return {
    windowTokens,
    outputTokens,
    inputTokens,
    promptChars: Math.floor(inputTokens * 0.4 * CHARS_PER_TOKEN),
  };
}

/** The results of one reply share a quarter of the input. */
export function digestChars({ inputTokens }: Budgets, calls: number): number {
  return Math.max(MIN_DIGEST_CHARS, Math.floor((inputTokens * CHARS_PER_TOKEN) / 4 / calls));
}

/** The guess of history@v1. Most turns need nothing else of that program, and loading it costs more than a step. */
export function estimateTokens(text: string): number {
  const narrow = text.replace(/[\u0080-\uffff]+/g, "").length;
  return Math.ceil(narrow / CHARS_PER_TOKEN) + text.length - narrow;
}
