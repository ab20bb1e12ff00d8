import { z } from "zod";
import { shown, strict } from "../../base/strict.ts";
import { readableSpace } from "../../spaces/access.ts";
import { searchObjects } from "../../spaces/search/objects.ts";
import { MAX_HITS, type SearchIndex } from "../../spaces/search/search-index.ts";
import { defineEffect, type Effect } from "../effect.ts";
import { spaceRef } from "./writes.ts";

export function searchEffects(index: SearchIndex): Effect[] {
  const search = defineEffect({
    name: "space.search",
    class: "read",
    cost: "metered",
    input: strict({
      space: spaceRef,
      query: z.string("expected the text to search for, after the space"),
      type: z.string().optional(),
      limit: z.int().min(1).max(MAX_HITS).optional(),
    }),
    label: ({ space, query }) => `search ${shown(query)} in ${space}`,
    async run(input, { space, store: { db }, work, note }) {
      const onCut = (count: number): void =>
        note(`search gave only the best ${count} hits. For more, give a limit.`);
      return searchObjects({ db, index }, await readableSpace(db, space, input.space), {
        ...input,
        work,
        onCut,
      });
    },
  });
  return [search];
}
