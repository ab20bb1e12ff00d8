import { compilePatterns, type Pattern } from "../../store/patterns.ts";
import { SCAN_PRICES } from "../../work/prices.ts";
import { defineTask } from "../../work/task.ts";

/** One value of an object's field. */
export interface Value {
  id: string;
  text: string | null;
}

/** For each pattern, the ids that match, as the items of a PostgreSQL array. One string crosses threads at once. */
export const matchValues = defineTask<{ patterns: Pattern[]; values: Value[] }, string[]>({
  file: "spaces/query/match-values",
  name: "matchValues",
  chargesAhead: () => true,
  run: ({ patterns, values }, meter) =>
    compilePatterns(patterns, meter).map((test) => {
      const ids = new Set<string>();
      for (const { id, text } of values) if (text !== null && !ids.has(id) && test(text)) ids.add(id);
      meter.charge(ids.size * SCAN_PRICES.matchedObject);
      return [...ids].map((id) => JSON.stringify(id)).join();
    }),
});
