import { type Chat, chatId } from "../../agents/chats.ts";
import { AnyrtError } from "../../base/errors.ts";
import { shown } from "../../base/strict.ts";
import { type ChatMemory, dropUnsaved, memoriesFrom } from "../../memory/from-chat.ts";
import { hasTurns } from "../../memory/turns.ts";
import { unindexTurns } from "../../memory/unindexing.ts";
import { recordsOf } from "../../runs/stored/records.ts";
import { getRun, linksOfRuns, rootsOfSpace, withPlan } from "../../runs/table.ts";
import { scopeOf } from "../../runs/trace/records.ts";
import type { System } from "../../runtime.ts";
import { raiseCounter } from "../../store/counters.ts";
import { UNMERGED_COUNTER } from "../../store/erase.ts";
import type { Db } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import { isUndoIn } from "../../undo/effect.ts";
import { erase, storeFor } from "./erasure.ts";
import {
  eraseOffshoots,
  eraseRowsOfChat,
  kernelsOfChat,
  type Offshoots,
  offshootsOf,
  unfinishedAmong,
} from "./offshoots.ts";
import { eraseSpentTriggers, isFiringIn, liveTriggersOf } from "./triggers.ts";

/** The title of a run of a sweep that reads turns, whether a trigger or a person started it. */
const SWEEP_OF_TURNS = /(^|[ :])(extraction|rollup)@v1$/;

export interface DeletedChat {
  /** They stay until they are forgotten. */
  memories: ChatMemory[];
  /** The names of those that speak in the chat, and will make it again. */
  triggers: string[];
}

export async function deleteChat(system: System, chat: Chat): Promise<DeletedChat> {
  const { space, name } = chat;
  const store = storeFor(system, space);
  const own = kernelsOfChat(chat);
  const since = await beginningOf(store.db, chat);
  const seeds = { space, kernels: [...own], chats: await subAgentChats(store.db, chat) };
  /** The runs that belong to the chat, or quote it, and that its kernels do not lead to. */
  const strays = new Set(await straysOf(store, chat, since));

  async function find(db: Db): Promise<Offshoots> {
    const kernels = [...seeds.kernels];
    for await (const page of linksOfRuns(db, "id", [...strays]))
      kernels.push(...page.map((run) => run.kernel_id));
    return offshootsOf(db, { ...seeds, kernels });
  }

  await erase(system, {
    place: { space, chat: name },
    subject: `the chat ${shown(name)}`,
    async unfinished(db) {
      const roots = await unfinishedAmong(db, await find(db));
      // A turn that is cancelled in the queue ends in a kernel of its own.
      for await (const page of linksOfRuns(db, "id", roots))
        for (const { id } of page.filter((run) => run.ordinal === 0)) strays.add(id);
      return roots;
    },
    async takeBulk(eraser) {
      const found = await find(eraser.db);
      if ((await unfinishedAmong(eraser.db, found)).length > 0) return;
      await eraseOffshoots(eraser, found, own);
      await unindexTurns(store, system.search, chat, (change) => eraser.step(change, [`space ${space}`]));
      await eraseRowsOfChat(eraser, chat);
    },
    async takeRest(eraser, tx) {
      if (await hasTurns(tx, chat)) return false;
      await eraseOffshoots(eraser, await find(tx), []);
      await eraseRowsOfChat(eraser, chat);
      await dropUnsaved(tx, chat);
      await eraseSpentTriggers(tx, chat);
      await tx.deleteFrom("chats").where("id", "=", chatId(chat)).execute();
      if (store.matcher.tidying) await raiseCounter(tx, UNMERGED_COUNTER);
      return true;
    },
  });
  for (const id of own) system.runs.history.forget(id);
  return { memories: await memoriesFrom(store, chat), triggers: await liveTriggersOf(store.db, chat) };
}

/** A first turn is stored a moment before its chat, and may have failed before it made one. */
async function beginningOf(db: Db, chat: Chat): Promise<number> {
  const row = await db
    .selectFrom("chats")
    .select("created_at")
    .where("id", "=", chatId(chat))
    .executeTakeFirst();
  if (row) return row.created_at;
  const kernels = db.selectFrom("kernels").select("used_at").where("id", "in", kernelsOfChat(chat));
  const kernel = await kernels.executeTakeFirst();
  if (kernel) return kernel.used_at;
  throw new AnyrtError("unknown_chat", `No chat ${shown(chat.name)}. "anyrt chats ls" lists them.`);
}

/** Retention may have removed the runs that led to them. */
async function subAgentChats(db: Db, { space, name }: Chat): Promise<string[]> {
  const rows = await db
    .selectFrom("chats")
    .select("name")
    .where("space", "=", space)
    .where("parent", "=", name)
    .execute();
  return rows.map((row) => row.name);
}

/** The turns that were cancelled in the queue, the sweeps that have read the chat, its firings and its undos. */
async function straysOf({ db, work }: Store, chat: Chat, since: number): Promise<string[]> {
  const strays: string[] = [];
  for await (const page of rootsOfSpace(db, chat.space)) {
    for (const { id, kind, title, ended_at, kernelName } of page) {
      await work.pause();
      if (kind === "turn" && kernelName === null) {
        if (scopeOf((await withPlan(db, await getRun(db, id))).plan).chat === chat.name) strays.push(id);
      } else if (kind === "program" && SWEEP_OF_TURNS.test(title) && (ended_at ?? since) >= since) {
        // One that is under way may have read what it has not recorded yet.
        if (ended_at === null || (await hasRead(db, id, chat))) strays.push(id);
      } else if (kind === "program" && title.startsWith("trigger ") && (await isFiringIn(db, id, chat))) {
        strays.push(id);
      } else if (kind === "program" && title.startsWith("undo ")) {
        if (await isUndoIn(db, await getRun(db, id), chat.name)) strays.push(id);
      }
    }
  }
  return strays;
}

async function hasRead(db: Db, runId: string, { name }: Chat): Promise<boolean> {
  const mention = JSON.stringify(`"chat":${JSON.stringify(name)}`).slice(1, -1);
  for await (const record of recordsOf(db, runId))
    if (record.type === "outcome" && JSON.stringify(record.outcome).includes(mention)) return true;
  return false;
}
