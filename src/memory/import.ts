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
import { grouped } from "../base/measure.ts";
import { shown, strict } from "../base/strict.ts";
import type { Turnstile } from "../base/turnstile.ts";
import type { Message } from "../effects/llm/messages.ts";
import { lastRunOf } from "../runs/table.ts";
import type { SearchIndex } from "../spaces/search/search-index.ts";
import { findSpace, type Space } from "../spaces/spaces.ts";
import { preparedInsert } from "../store/prepared.ts";
import type { Db, Tx } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import type { Work } from "../work/work.ts";
import { turnsOf } from "./collections.ts";
import { timeOf } from "./times.ts";
import type { ImportReport } from "./types.ts";

const MAX_TURNS = 100_000;
/** What one transaction stores, unless a single turn is longer. */
const BATCH = { turns: 64, chars: 128 * 1024 };

const insertTurns = preparedInsert("turns");
const insertMessages = preparedInsert("messages");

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

/** The turns are checked one by one, in slices. */
export const importSchema = strict({
  chat: chatName,
  turns: z
    .custom<unknown[]>(Array.isArray, "expected a list of turns")
    .refine((turns) => turns.length <= MAX_TURNS, `expected at most ${MAX_TURNS}; import in parts`),
});

type Turn = Omit<z.output<typeof turnSchema>, "at"> & { at: number };

interface ImportParts {
  store: Store;
  search: SearchIndex;
  config: Config;
  /** Imports into one chat take turns, or their messages would be shuffled together. */
  inTurn: Turnstile;
}

/** All is checked before any is stored. An import that is cut short has stored the first turns, and a repeat adds the rest. */
export async function importChat(
  { store, search, config, inTurn }: ImportParts,
  space: string,
  { chat: name, turns: given }: z.output<typeof importSchema>,
  work: Work,
): Promise<ImportReport> {
  const chat = { space, name };
  const added = (await inTurn.pass(chatId(chat), undefined, async () => {
    const turns = await checkedTurns(given, config.timezone, work);
    await checkIdle(store.db, chat);
    const fresh: Turn[] = [];
    for (const batch of batchesOf(turns)) {
      await work.pause();
      fresh.push(...(await unknownAmong(store.db, chat, batch)));
    }
    return storeTurns(store, chat, fresh, config.timezone, work);
  })) as number;
  await search.update(turnsOf((await findSpace(store.db, space)) as Space), work);
  return { added, skipped: given.length - added };
}

async function checkedTurns(given: unknown[], timezone: string, work: Work): Promise<Turn[]> {
  const turns = new Map<string, Turn>();
  for (const [index, each] of given.entries()) {
    await work.pause();
    try {
      const { data: turn, error } = turnSchema.safeParse(each);
      if (error)
        throw new Error(
          `${error.issues.map(({ path, message }) => [...path, message].join(": ")).join("; ")}.`,
        );
      if (turns.has(turn.id))
        throw new Error(`An earlier one has the id ${shown(turn.id)} too. Give each its own.`);
      turns.set(turn.id, { ...turn, at: timeOf(turn.at, timezone) });
    } catch (error) {
      throw new AnyrtError("invalid_argument", `The turn at index ${index} is wrong. ${messageOf(error)}`);
    }
  }
  return [...turns.values()];
}

function* batchesOf(turns: Turn[]): Generator<Turn[]> {
  let [batch, chars]: [Turn[], number] = [[], 0];
  for (const turn of turns) {
    batch.push(turn);
    chars += turn.text.length;
    if (batch.length < BATCH.turns && chars < BATCH.chars) continue;
    yield batch;
    [batch, chars] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

/** Each transaction checks again, since a turn or another process may have come between two. */
async function storeTurns(
  store: Store,
  chat: Chat,
  turns: Turn[],
  timezone: string,
  work: Work,
): Promise<number> {
  let added = 0;
  try {
    for (const batch of batchesOf(turns)) {
      const written = new Map<Turn, Written>();
      for (const turn of batch) {
        await work.pause();
        written.set(turn, writtenForm(chat, turn, timezone));
      }
      await work.pause();
      added += await store.writeUnflushed(
        async (tx) => {
          if (!(await findSpace(tx, chat.space)))
            throw new AnyrtError(
              "space_not_found",
              `The space ${shown(chat.space)} was removed. Import into another.`,
            );
          await checkIdle(tx, chat);
          const fresh = (await unknownAmong(tx, chat, batch)).map((turn) => written.get(turn) as Written);
          if (fresh.length > 0) await addTurns(tx, chat, fresh);
          return fresh.length;
        },
        [`kernel ${turnKernelId(chat)}`, `space ${chat.space}`],
      );
    }
    return added;
  } catch (error) {
    if (added === 0 || !(error instanceof AnyrtError) || error.code === "space_not_found") throw error;
    const rest = `The first ${grouped(added)} new turns were imported. The same import then adds the rest.`;
    throw new AnyrtError(error.code, `${error.message} ${rest}`, { cause: error });
  } finally {
    await store.flushToDisk();
  }
}

/** Imported messages would come between a call and its result. */
async function checkIdle(db: Db, chat: Chat): Promise<void> {
  const last = await lastRunOf(db, turnKernelId(chat));
  if (last?.ended_at !== null) return;
  throw new AnyrtError("kernel_busy", `The chat has a turn under way. Wait for ${last.id}, or cancel it.`);
}

/** Those that the chat does not have. Throws if it has one of the ids with another text. */
async function unknownAmong(db: Db, { space, name }: Chat, turns: Turn[]): Promise<Turn[]> {
  const ofChat = db.selectFrom("turns").where((where) => where.and({ space, chat: name }));
  const ids = turns.map(({ id }) => id);
  const rows = await ofChat.select(["id", "text"]).where("id", "in", ids).execute();
  const known = new Map(rows.map(({ id, text }) => [id, text]));
  const clashing = turns.find(({ id, text }) => known.has(id) && known.get(id) !== speechOf(text));
  if (!clashing) return turns.filter(({ id }) => !known.has(id));
  const cause = `The chat has a turn with the id ${shown(clashing.id)} and another text.`;
  throw new AnyrtError("conflict", `${cause} Give this one a new id, or import into another chat.`);
}

/** A turn as its two rows hold it. */
type Written = Turn & { run_id: string; body: string };

function writtenForm(chat: Chat, turn: Turn, timezone: string): Written {
  const body = encode(messageFrom(turn, timezone)) as string;
  return { ...turn, text: speechOf(turn.text), run_id: derivedId("import", chatId(chat), turn.id), body };
}

async function addTurns(tx: Tx, chat: Chat, turns: Written[]): Promise<void> {
  const { space, name } = chat;
  await touchChat(tx, chat, Date.now());
  const firstPlace = (await takePlaces(tx, space, turns.length)) - turns.length + 1;
  const firstNumber = (await lastTurnNumber(tx, space, name)) + 1;
  const rows = turns.map(({ body: _body, ...turn }, index) => ({
    ...turn,
    space,
    chat: name,
    number: firstNumber + index,
    seq: firstPlace + index,
    answer: "",
  }));
  await insertTurns(tx, rows);

  const chat_id = chatId(chat);
  const end = await endOf(tx, chat);
  const messages = turns.map(({ run_id, body, at }) => {
    end.seq += 1;
    end.end_chars += sizeOf(body);
    return { chat_id, ...end, run_id, body, created_at: at };
  });
  await insertMessages(tx, messages);

  const speakers = [...new Set(turns.map(({ speaker }) => speaker))].map((speaker) => ({
    space,
    name: speaker,
  }));
  await tx
    .insertInto("speakers")
    .values(speakers)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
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
