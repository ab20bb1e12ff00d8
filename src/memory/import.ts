// Turns from elsewhere become messages, so that the chat can go on, and turns, so that they are recalled.

import { z } from "zod";
import { type Chat, chatId, endOf, sizeOf, touchChat } from "../agents/chats.ts";
import { turnKernelId } from "../agents/inbox.ts";
import { chatName } from "../agents/names.ts";
import { lastTurnNumber, speechOf, takePlaces } from "../agents/speech.ts";
import { encode } from "../base/codec.ts";
import type { Config } from "../base/config.ts";
import { AnyrtError, messageOf } from "../base/errors.ts";
import { derivedId } from "../base/ids.ts";
import { MiB } from "../base/limits.ts";
import { localIso } from "../base/local-time.ts";
import { shown, strict } from "../base/strict.ts";
import type { Message } from "../effects/llm/messages.ts";
import { slices } from "../spaces/search/collection.ts";
import type { SearchIndex } from "../spaces/search/search-index.ts";
import { findSpace, type Space } from "../spaces/spaces.ts";
import type { Tx } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { turnsOf } from "./collections.ts";
import { timeOf } from "./times.ts";
import type { ImportReport } from "./types.ts";

const MAX_TURNS = 100_000;
const ROWS_PER_INSERT = 200;

const line = (maxChars: number): z.ZodString =>
  z
    .string()
    .regex(
      new RegExp(`^[^\\p{Cc}\\p{Cs}]{1,${maxChars}}$`, "u"),
      `expected 1 to ${maxChars} characters, on one line`,
    );

// Other keys of a turn are ignored, since exports carry many.
const turnSchema = z.object({
  id: z.union([line(200), z.int().transform(String)], "expected text or a whole number"),
  speaker: z.string().trim().pipe(line(100)),
  text: z.string().max(MiB),
  at: z.union([z.string(), z.number(), z.date()], "expected a Date, ISO text or milliseconds"),
});

export const importSchema = strict({
  chat: chatName,
  turns: z
    .array(z.unknown())
    .max(MAX_TURNS, `expected at most ${MAX_TURNS}; import in parts`)
    .pipe(z.array(turnSchema)),
});

type Turn = Omit<z.output<typeof turnSchema>, "at"> & { at: number };

export async function importChat(
  { store, search, config }: { store: Store; search: SearchIndex; config: Config },
  space: string,
  { chat: name, turns: given }: z.output<typeof importSchema>,
): Promise<ImportReport> {
  const { timezone } = config;
  const ids = new Set<string>();
  const turns = given.map((turn, index): Turn => {
    try {
      if (ids.has(turn.id))
        throw new Error(`An earlier one has the id ${shown(turn.id)} too. Give each its own.`);
      ids.add(turn.id);
      return { ...turn, at: timeOf(turn.at, timezone) };
    } catch (error) {
      throw new AnyrtError("invalid_argument", `The turn at index ${index} is wrong. ${messageOf(error)}`);
    }
  });
  const added = await store.write(async (tx) => {
    const chat = { space, name };
    await checkIdle(tx, chat);
    let count = 0;
    for (const some of slices(turns, ROWS_PER_INSERT)) count += await addTurns(tx, chat, some, timezone);
    return count;
  });
  await search.update(turnsOf((await findSpace(store.db, space)) as Space));
  return { added, skipped: turns.length - added };
}

/** Imported messages would come between a call and its result. */
async function checkIdle(tx: Tx, chat: Chat): Promise<void> {
  const runs = tx.selectFrom("runs").select(["id", "ended_at"]).where("kernel_id", "=", turnKernelId(chat));
  const last = await runs.orderBy("ordinal", "desc").limit(1).executeTakeFirst();
  if (last?.ended_at !== null) return;
  throw new AnyrtError("kernel_busy", `The chat has a turn under way. Wait for ${last.id}, or cancel it.`);
}

async function addTurns(tx: Tx, chat: Chat, given: Turn[], timezone: string): Promise<number> {
  const { space, name } = chat;
  const chat_id = chatId(chat);
  const runIdOf = ({ id }: Turn): string => derivedId("import", chat_id, id);
  const known = await tx
    .selectFrom("turns")
    .select(["id", "text"])
    .where((where) => where.and({ space, chat: name }))
    .where(
      "id",
      "in",
      given.map(({ id }) => id),
    )
    .execute();
  const clashing = given.find(({ id, text }) =>
    known.some((row) => row.id === id && row.text !== speechOf(text)),
  );
  if (clashing) {
    const cause = `The chat has a turn with the id ${shown(clashing.id)} and another text, so nothing was imported.`;
    throw new AnyrtError("conflict", `${cause} Give this one a new id, or import into another chat.`);
  }
  const turns = given.filter(({ id }) => !known.some((row) => row.id === id));
  if (turns.length === 0) return 0;

  await touchChat(tx, chat, Date.now());
  const firstPlace = (await takePlaces(tx, space, turns.length)) - turns.length + 1;
  const firstNumber = (await lastTurnNumber(tx, space, name)) + 1;
  const rows = turns.map((turn, index) => ({
    ...turn,
    space,
    chat: name,
    number: firstNumber + index,
    run_id: runIdOf(turn),
    seq: firstPlace + index,
    text: speechOf(turn.text),
    answer: "",
  }));
  await tx.insertInto("turns").values(rows).execute();

  const end = await endOf(tx, chat);
  const messages = turns.map((turn) => {
    const body = encode(messageFrom(turn, timezone)) as string;
    end.seq += 1;
    end.end_chars += sizeOf(body);
    return { chat_id, ...end, run_id: runIdOf(turn), body, created_at: turn.at };
  });
  await tx.insertInto("messages").values(messages).execute();

  const speakers = [...new Set(turns.map(({ speaker }) => speaker))].map((speaker) => ({
    space,
    name: speaker,
  }));
  await tx
    .insertInto("speakers")
    .values(speakers)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return turns.length;
}

function messageFrom({ speaker, text, at }: Turn, timezone: string): Message {
  if (speaker.toLowerCase() === "assistant") return { role: "assistant", parts: [{ type: "text", text }] };
  const note = `[${JSON.stringify(speaker)}, ${localIso(at, timezone)}]`;
  return {
    role: "user",
    parts: [
      { type: "text", text: note, note: true },
      { type: "text", text },
    ],
  };
}
