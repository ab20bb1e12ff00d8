// What the sweeps and the loop need beyond the tools' effects. All of it is about the run's working space.

import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { findBinding } from "../agents/binding.ts";
import { zoneOfChat } from "../agents/chats.ts";
import { chatName } from "../agents/names.ts";
import { readScope } from "../agents/scope.ts";
import { localIso } from "../base/local-time.ts";
import { strict } from "../base/strict.ts";
import { storable } from "../base/text.ts";
import { defineEffect, type Effect } from "../runs/effect.ts";
import { spaceId } from "../spaces/spaces.ts";
import { readSetting, writeSetting } from "../store/settings.ts";
import { memoryId, share, sourceKey, sourceSchema } from "./fields.ts";
import { sayForgotten, withheldAmong } from "./forgotten.ts";
import { shortTurn } from "./history-effects.ts";
import { sweptOf } from "./memory-effects.ts";
import { type MemoryParts, toolsOf } from "./parts.ts";
import { changedMemories } from "./stored.ts";
import { turnsIn } from "./turns.ts";
import { countUse, setSalience } from "./uses.ts";

const MAX_AT_ONCE = 500;
/** A turn whose process died must not hold up the sweeps. If it says more after all, it is fed again. */
const MAX_WAIT_MS = 3_600_000;

const name = z.string().regex(/^\w{1,40}$/);
const feed = { after: z.int().min(0), limit: z.int().min(1).max(MAX_AT_ONCE) };
const time = z.iso.datetime().transform(Date.parse);

export function sweepEffects({ store, config, agents }: MemoryParts): Effect[] {
  const { db } = store;

  /** `every` picks the turns whose number it divides. */
  const turns = defineEffect({
    name: "sweep.turns",
    class: "read",
    cost: "metered",
    input: strict({ ...feed, every: z.int().min(1).max(1000).default(1), maxChars: z.int().min(100) }),
    async run({ after, limit, every, maxChars }, { space, now, timezone }) {
      const rows = await turnsIn(db, space)
        .leftJoin("runs", "runs.id", "turns.run_id")
        .selectAll("turns")
        .select("runs.status")
        .where("seq", ">", after)
        .where((where) => where(where("number", "%", every), "=", 0))
        .orderBy("seq")
        .limit(limit)
        .execute();
      const keyOf = ({ chat, id }: (typeof rows)[number]): string => sourceKey({ chat, turn: id });
      const withheld = await withheldAmong(db, space, rows.map(keyOf));
      const remembers = new Map<string, boolean>();
      const zones = new Map<string, string | undefined>();
      for (const chat of new Set(rows.map((row) => row.chat))) {
        const binding = await findBinding(db, { space, name: chat });
        remembers.set(chat, (await toolsOf(agents, binding?.agent)).memory);
        zones.set(chat, await zoneOfChat(db, { space, name: chat }));
      }
      return rows.map((row) => ({
        turn: shortTurn(row, maxChars),
        localAt: localIso(row.at, zones.get(row.chat) ?? timezone),
        seq: row.seq,
        isRunning: row.status === "running" && now() - row.at < MAX_WAIT_MS,
        mayRemember: remembers.get(row.chat) && !withheld.has(keyOf(row)),
      }));
    },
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
      run: async ({ after, limit }, { space }) =>
        (await changedMemories(db, spaceId(space), after, limit)).map(sweptOf),
    }),
    defineEffect({
      name: "sweep.cursor",
      class: "read",
      cost: "fixed",
      input: strict({ name }),
      run: (input, { space }) => readSetting(db, space, `sweep.${input.name}`),
    }),
    /** Gives the cursor that now holds. If another run has moved it meanwhile, that one's stands. */
    defineEffect({
      name: "sweep.advance",
      class: "mutate",
      cost: "metered",
      isBookkeeping: true,
      input: strict({ name, from: z.json(), to: z.json() }),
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
      input: z.array(strict({ id: memoryId, salience: share, at: z.int() })).max(MAX_AT_ONCE),
      label: (faded) => `lower the salience of ${faded.length} memories`,
      async commit(faded, { space }, tx) {
        for (const each of faded) await setSalience(tx, spaceId(space), each);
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
      }),
    }),
    defineEffect({
      name: "memory.withheld",
      class: "read",
      cost: "metered",
      input: z.array(sourceSchema).max(MAX_AT_ONCE),
      run: (turns, { space }) => sayForgotten(db, space, turns),
    }),
    defineEffect({
      name: "memory.use",
      class: "mutate",
      cost: "metered",
      isBookkeeping: true,
      input: z.array(memoryId).max(MAX_AT_ONCE),
      label: (ids) => `count a use of ${ids.length} memories`,
      async commit(ids, { space, now }, tx) {
        for (const id of ids) await countUse(tx, spaceId(space), id, now());
      },
    }),
  ];
}
