// A turn that says what was forgotten is no hit. Its chat can still be read by name.

import type { Hit } from "./types.ts";

/** The most that the effect takes. */
const MAX_BATCH = 500;

/** The first `most` of the hits that may be shown. Checking a turn takes reading it, so no more are checked than needed. */
export async function withoutForgotten<Some extends Hit>(
  hits: Some[],
  most: number = Infinity,
): Promise<Some[]> {
  const kept: Some[] = [];
  for (let start = 0; start < hits.length && kept.length < most; ) {
    const batch = hits.slice(start, start + Math.min(most - kept.length, MAX_BATCH));
    const turns = batch.filter(({ scope }) => scope === "history");
    const sources = turns.map(({ chat, id }) => ({ chat, turn: id }));
    const isWithheld = turns.length > 0 ? await effect<boolean[]>("memory.withheld", sources) : [];
    kept.push(...batch.filter((hit) => !isWithheld[turns.indexOf(hit)]));
    start += batch.length;
  }
  return kept;
}
