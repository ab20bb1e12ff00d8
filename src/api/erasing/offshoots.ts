// All that has grown from some kernels and runs: their runs, the children of those with their own kernels, and the chats
// of sub-agents. A child's kernel is never shared with another tree's, but for a chat's, which goes with the chat.

import { type SqlBool, sql } from "kysely";
import { type Chat, chatId } from "../../agents/chats.ts";
import { turnKernelId } from "../../agents/inbox.ts";
import { kernelId, TURN_KERNEL } from "../../runs/kernel-id.ts";
import { emptyKernels, eraseKernels, eraseRuns } from "../../runs/retention/erase-runs.ts";
import { linksOfRuns, type RunLinks } from "../../runs/table.ts";
import { slices } from "../../spaces/search/collection.ts";
import {
  type Eraser,
  eraseWhere,
  isAmong,
  releaseFiles,
  tablesNamingChats,
  tablesOwnedBy,
} from "../../store/eraser.ts";
import type { Db } from "../../store/schema.ts";

const IDS_PER_READ = 100;

export interface Seeds {
  space: string;
  kernels: string[];
  /** The names of sub-agents' chats. */
  chats: string[];
}

export interface Offshoots extends Seeds {
  /** Each comes after the run that leads to it. */
  runs: RunLinks[];
}

export function kernelsOfChat(chat: Chat): string[] {
  return [turnKernelId(chat), kernelId(chat.space, `chat:${chat.name}`)];
}

export async function offshootsOf(db: Db, seeds: Seeds): Promise<Offshoots> {
  const { space } = seeds;
  const [kernels, chats, runs] = [new Set<string>(), new Set(seeds.chats), new Map<string, RunLinks>()];
  let due = [...seeds.kernels, ...seeds.chats.flatMap((name) => kernelsOfChat({ space, name }))];
  while (due.length > 0) {
    const fresh = [...new Set(due)].filter((id) => !kernels.has(id));
    due = [];
    for (const id of fresh) kernels.add(id);
    for await (const page of linksOfRuns(db, "kernel_id", fresh)) {
      for (const run of page) runs.set(run.id, run);
      const ids = page.map(({ id }) => id);
      for await (const children of linksOfRuns(db, "parent_id", ids)) {
        due.push(...children.map((child) => child.kernel_id));
        for (const name of await chatsOfTurns(db, children)) {
          chats.add(name);
          due.push(...kernelsOfChat({ space, name }));
        }
      }
    }
  }
  return { space, kernels: [...kernels], chats: [...chats], runs: [...runs.values()] };
}

async function chatsOfTurns(db: Db, runs: RunLinks[]): Promise<string[]> {
  const ids = runs.filter(({ kind }) => kind === "turn").map((run) => run.kernel_id);
  if (ids.length === 0) return [];
  const rows = await db.selectFrom("kernels").select("name").where("id", "in", ids).execute();
  return rows.flatMap(({ name }) => (name?.startsWith(TURN_KERNEL) ? [name.slice(TURN_KERNEL.length)] : []));
}

/**
 * The trees to end first. One that has a child here counts although that child has ended, since it would run a child
 * that it cannot find again.
 */
export async function unfinishedAmong(db: Db, { kernels, runs }: Offshoots): Promise<string[]> {
  const roots = [...new Set(runs.map((run) => run.root_id))];
  const unfinished: string[] = [];
  for await (const page of linksOfRuns(db, "id", roots))
    unfinished.push(...page.filter((run) => run.ended_at === null).map(({ id }) => id));
  for (const some of slices(kernels, IDS_PER_READ)) {
    const queued = await db
      .selectFrom("queued_runs")
      .select("run_id")
      .where("kernel_id", "in", some)
      .execute();
    unfinished.push(...queued.map((row) => row.run_id));
  }
  return unfinished;
}

/** From the leaves up, so that what is left can always be found from the seeds. The rows of `keptKernels` stay. */
export async function eraseOffshoots(eraser: Eraser, found: Offshoots, keptKernels: string[]): Promise<void> {
  const { space, kernels, chats, runs } = found;
  await emptyKernels(eraser, space, kernels);
  for (const name of chats) {
    await eraseRowsOfChat(eraser, { space, name });
    await eraseWhere(eraser, "chats", isAmong("id", [chatId({ space, name })]));
  }
  await eraseRuns(eraser, runs.toReversed(), keptKernels);
  await eraseKernels(
    eraser,
    kernels.filter((id) => !keptKernels.includes(id)),
  );
}

/** All but its row in `chats`, and its turns, which must leave the search index first. A sub-agent has none. */
export async function eraseRowsOfChat(eraser: Eraser, chat: Chat): Promise<void> {
  const id = chatId(chat);
  for (const table of tablesOwnedBy("chat_id")) await eraseWhere(eraser, table, isAmong("chat_id", [id]));
  const isOfChat = sql<SqlBool>`space = ${chat.space} and chat = ${chat.name}`;
  for (const table of tablesNamingChats()) if (table !== "turns") await eraseWhere(eraser, table, isOfChat);
  await releaseFiles(eraser, chat.space, isAmong("holder", [id]));
}
