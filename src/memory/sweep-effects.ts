// What the sweeps and the loop need beyond the tools' effects. All of it is about the run's working space.

import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { chatName } from "../agents/names.ts";
import { readScope } from "../agents/scope.ts";
import type { Json } from "../base/codec.ts";
import { strict } from "../base/strict.ts";
import { storable } from "../base/text.ts";
import { defineEffect, type Effect } from "../effects/effect.ts";
import { spaceId } from "../spaces/spaces.ts";
import { readSetting, writeSetting } from "../store/settings.ts";
import { listOf, memoryId, share, sourceSchema } from "./fields.ts";
import { sayForgotten } from "./forgotten.ts";
import { changedMemories } from "./listing.ts";
import { sweptOf } from "./memory-effects.ts";
import { type MemoryParts, toolsOf } from "./parts.ts";
import { withReader } from "./reader.ts";
import { fedTurns } from "./turn-feed.ts";
import { hasTurns } from "./turns.ts";
import { countUses, setSalience } from "./uses.ts";

const MAX_AT_ONCE = 500;
const MAX_CURSOR_CHARS = 200_000;

const name = z.string().regex(/^\w{1,40}$/);
const feed = { after: z.int().min(0), limit: z.int().min(1).max(MAX_AT_ONCE) };
const time = z.iso.datetime().transform(Date.parse);
/** It is measured first, since checking a large value as JSON takes long. */
const cursor = z
  .unknown()
  .transform((value) => JSON.stringify(value))
  .pipe(
    z
      .string("expected JSON")
      .max(MAX_CURSOR_CHARS, `expected at most ${MAX_CURSOR_CHARS} characters of JSON`),
  )
  .transform((text) => JSON.parse(text) as Json);

export function sweepEffects({ config, agents }: MemoryParts): Effect[] {
  const turns = defineEffect({
    name: "sweep.turns",
    class: "read",
    cost: "metered",
    input: strict({ ...feed, every: z.int().min(1).max(1000).default(1), maxChars: z.int().min(100) }),
    run: (input, context) => withReader(context, (reader) => fedTurns(reader, agents, input, context)),
  });

  const addChunk = defineEffect({
    name: "sweep.addChunk",
    class: "mutate",
    cost: "metered",
    input: strict({
      chat: chatName,
      level: z.int().min(1).max(9),
      first: z.int32().min(1),
      last: z.int32().min(1),
      from: time,
      to: time,
      summary: z.string().max(10_000).transform(storable),
    }),
    label: ({ chat, first, last }) => `summarise turns ${first} to ${last} of ${chat}`,
    async commit({ from, to, ...chunk }, { space }, tx) {
      // The chat may have been deleted since its turns were read.
      if (!(await hasTurns(tx, { space, name: chunk.chat }))) return;
      await tx
        .insertInto("history_chunks")
        .values({ ...chunk, space, from_at: from, to_at: to })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    },
  });

  return [
    turns,
    addChunk,
    defineEffect({
      name: "sweep.memories",
      class: "read",
      cost: "metered",
      input: strict(feed),
      run: ({ after, limit }, context) =>
        withReader(context, async (reader) =>
          (await changedMemories(reader, spaceId(context.space), after, limit)).map(sweptOf),
        ),
    }),
    defineEffect({
      name: "sweep.cursor",
      class: "read",
      cost: "metered",
      input: strict({ name }),
      run: (input, { space, store }) => readSetting(store.db, space, `sweep.${input.name}`),
    }),
    /** Gives the cursor that now holds. If another run has moved it meanwhile, that one's stands. */
    defineEffect({
      name: "sweep.advance",
      class: "mutate",
      cost: "metered",
      isBookkeeping: true,
      input: strict({ name, from: cursor, to: cursor }),
      label: (input) => `advance ${input.name}`,
      async commit({ name, from, to }, { space }, tx) {
        const stored = await readSetting(tx, space, `sweep.${name}`);
        if (stored !== undefined && !isDeepStrictEqual(stored, from)) return stored;
        await writeSetting(tx, space, `sweep.${name}`, to);
        return to;
      },
    }),
    defineEffect({
      name: "sweep.fade",
      class: "mutate",
      cost: "metered",
      input: listOf(strict({ id: memoryId, salience: share, at: z.int() }), MAX_AT_ONCE),
      label: (faded) => `lower the salience of ${faded.length} memories`,
      async commit(faded, { space }, tx) {
        await setSalience(tx, spaceId(space), ...faded);
      },
    }),

    defineEffect({
      name: "memory.settings",
      class: "read",
      cost: "fixed",
      input: z.undefined(),
      run: async (_input, context) => ({
        ...config.memory,
        has: await toolsOf(agents, readScope(context).agent),
        isSubAgent: readScope(context).topChat !== undefined,
        versions: readScope(context).versions,
      }),
    }),
    defineEffect({
      name: "memory.withheld",
      class: "read",
      cost: "metered",
      input: listOf(sourceSchema, MAX_AT_ONCE),
      run: (turns, { space, store }) => sayForgotten(store, space, turns),
    }),
    defineEffect({
      name: "memory.use",
      class: "mutate",
      cost: "metered",
      isBookkeeping: true,
      input: listOf(memoryId, MAX_AT_ONCE),
      label: (ids) => `count a use of ${ids.length} memories`,
      async commit(ids, { space, now }, tx) {
        await countUses(tx, spaceId(space), ids, now());
      },
    }),
  ];
}
