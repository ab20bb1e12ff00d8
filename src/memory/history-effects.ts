// Behind `history@v1`, and the turns of `recall@v1`.

import { z } from "zod";
import { chatName } from "../agents/names.ts";
import { readScope } from "../agents/scope.ts";
import { AnyrtError } from "../base/errors.ts";
import { choices, shown, strict } from "../base/strict.ts";
import { defineEffect, type Effect, type EffectContext } from "../effects/effect.ts";
import type { Db } from "../store/schema.ts";
import { findCandidates } from "./candidates.ts";
import { type MemoryParts, queryText, reading } from "./parts.ts";
import { timeOf } from "./times.ts";
import { chunksUpTo, hasTurns, readTurns, stepsOf, type Turn, turnOf, turnsIn } from "./turns.ts";

const MAX_TURNS = 500;
const LAST = 2 ** 31 - 1;

const number = z.int("expected a turn's number").min(0).max(LAST);
const limit = z.int().min(1).max(MAX_TURNS, `expected at most ${MAX_TURNS} at once`);
const time = z.union([z.string(), z.number(), z.date()], 'expected a Date, or text such as "2030-03-01"');

const wanted = z.strictObject({
  coverage: z.number(),
  bm25: z.number(),
  chat: z.string().max(1000),
  from: z.int(),
});

export function historyEffects({ search }: MemoryParts): Effect[] {
  const period = defineEffect({
    name: "recall.period",
    class: "read",
    cost: "fixed",
    input: strict({ from: time, to: time }),
    run: ({ from, to }, { timezone }) => ({ from: timeOf(from, timezone), to: timeOf(to, timezone, "end") }),
  });

  return [
    period,
    /** The last `limit` turns up to the number `to`, oldest first. */
    reading(
      "history.turns",
      {
        chat: chatName.optional(),
        from: number.default(1),
        to: number.default(LAST),
        limit,
        full: z.boolean().optional(),
        maxChars: z.int().min(100).optional(),
      },
      async (space, { chat, from, to, limit, full, maxChars }, reader, context) => {
        const { db } = reader;
        const newestFirst = turnsIn(db, space.name)
          .where("chat", "=", await chatOf(db, space.name, chat, context))
          .where("number", ">=", from)
          .where("number", "<=", to)
          .orderBy("number", "desc")
          .limit(limit);
        const turns: Turn[] = [];
        for (const row of (await readTurns(reader, newestFirst, maxChars)).reverse())
          turns.push({ ...turnOf(row), ...(full && { steps: await stepsOf(reader, row) }) });
        return turns;
      },
    ),
    reading(
      "history.chunks",
      { chat: chatName.optional(), level: z.int().min(1).max(9), to: number.default(LAST), limit },
      async (space, { chat, level, to, limit }, reader, context) =>
        chunksUpTo(
          reader,
          { space: space.name, chat: await chatOf(reader.db, space.name, chat, context), level },
          to,
          limit,
        ),
    ),
    reading(
      "history.find",
      { id: z.string().max(200), chat: chatName.optional() },
      async (space, { id, chat }, { db }) => {
        const rows = await turnsIn(db, space.name)
          .selectAll()
          .where("id", "=", id)
          .$if(chat !== undefined, (query) => query.where("chat", "=", chat as string))
          .limit(2)
          .execute();
        if (rows.length < 2) return rows.map(turnOf)[0];
        throw new AnyrtError(
          "invalid_input",
          `Several chats have a turn ${shown(id)}. Pass the hit, or { id, chat }.`,
        );
      },
    ),
    reading(
      "history.during",
      { from: z.int(), to: z.int(), limit },
      async (space, { from, to, limit }, reader) => {
        const during = turnsIn(reader.db, space.name).where("at", ">=", from).where("at", "<", to);
        const first = during.orderBy("at").orderBy("chat").orderBy("number").limit(limit);
        return (await readTurns(reader, first, 1000)).map(turnOf);
      },
    ),
    reading(
      "history.search",
      {
        query: queryText,
        limit,
        months: z.array(z.string().max(7)).max(24).optional(),
        wanted: wanted.optional(),
      },
      (space, input, reader) => findCandidates(reader, search, space, input),
    ),
  ];
}

/** With no name, the chat that the user sees. */
async function chatOf(
  db: Db,
  space: string,
  given: string | undefined,
  context: EffectContext,
): Promise<string> {
  const { chat, topChat = chat } = readScope(context);
  const name = given ?? topChat;
  if (name !== undefined && (name === topChat || (await hasTurns(db, { space, name })))) return name;
  const latest = db.selectFrom("chats").select("name").where("space", "=", space).where("parent", "is", null);
  const rows = await latest.orderBy("updated_at", "desc").limit(100).execute();
  const names = choices(
    name ?? "",
    rows.map((row) => row.name),
  );
  const cause = name === undefined ? "This run is in no chat." : `No chat ${shown(name)} has turns.`;
  throw new AnyrtError("chat_not_found", `${cause} Give { chat }, one of: ${names}.`);
}
