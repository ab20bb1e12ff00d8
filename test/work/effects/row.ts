import type { Terms, World } from "./world.ts";

/** One call of an effect, with as much as it takes. */
export interface Row extends Terms {
  effect: string;
  /** Tells the rows of one effect apart. */
  with?: string;
  /** Guest code, which has the names of the prelude in `world.ts`. */
  input: string;
  /** Guest code that runs just before. */
  before?: string;
  /** The code of the limit's error that it must end with. Absent: a result. */
  error?: string;
  /** What an interrupt is resolved with. */
  answer?: unknown;
}

/** The rows run in order, on what `fill` and the rows before them have stored. */
export interface Family {
  fill?(world: World): Promise<void>;
  rows: Row[];
}
