import { rm } from "node:fs/promises";
import { type SqlBool, sql } from "kysely";
import { AnyrtError } from "../../base/errors.ts";
import { IN_MEMORY } from "../../base/home.ts";
import { choices, shown } from "../../base/strict.ts";
import { CATALOG_COUNTER, WORKING_SPACE } from "../../catalog/entries.ts";
import { ownFolder } from "../../effects/shell/shell.ts";
import { emptyKernels, eraseKernels, eraseRuns } from "../../runs/retention/erase-runs.ts";
import { linksOfRuns, type RunLinks, unfinishedRoots } from "../../runs/table.ts";
import type { System } from "../../runtime.ts";
import { reachableSpaces } from "../../spaces/access.ts";
import { findSpace, type Space } from "../../spaces/spaces.ts";
import { raiseCounter } from "../../store/counters.ts";
import {
  type Eraser,
  eraseReaders,
  eraseWhere,
  isAmong,
  releaseFiles,
  tablesOwnedBy,
  within,
} from "../../store/eraser.ts";
import type { Db } from "../../store/schema.ts";
import { peersOf } from "../../sync/files.ts";
import { forgetToken } from "../../sync/remotes.ts";
import { erase } from "./erasure.ts";

const PER_STEP = { kernels: 50, chats: 50, objects: 50 };

/** Returns the names of the spaces that went. */
export async function removeSpace(system: System, name: string): Promise<string[]> {
  const { store, search, home } = system;
  const space = await removable(store.db, name);
  // First whatever could start new work.
  await store.write(async (tx) => {
    for (const table of ["tokens", "triggers", "firings"] as const)
      await tx.deleteFrom(table).where("space", "=", name).execute();
  });

  let removed: Space[] = [];
  await erase(system, {
    place: { space: name },
    subject: `the space ${shown(name)}`,
    unfinished: (db) => unfinishedRoots(db, name),
    async takeBulk(eraser, { work }) {
      if (home !== IN_MEMORY && space.role === "working")
        await rm(ownFolder(home, name), { recursive: true, force: true });
      for (const each of await withOwned(eraser.db, space)) {
        await forgetToken(system, each.name);
        await search.drop({ space: each.name }, work);
        await eraseContent(eraser, each);
      }
    },
    async takeRest(eraser, tx) {
      removed = await withOwned(tx, space);
      for (const each of removed) {
        await search.dropIn(tx, { space: each.name });
        await eraseContent(eraser, each);
        await tx.deleteFrom("counters").where("name", "=", `turns:${each.name}`).execute();
        await tx.deleteFrom("spaces").where("id", "=", each.id).execute();
      }
      await raiseCounter(tx, CATALOG_COUNTER);
      return true;
    },
  });
  return removed.map((each) => each.name);
}

/** The rows that are found through others go before those. It stops at a run that has begun since the last cancel. */
async function eraseContent(eraser: Eraser, { id, name }: Space): Promise<void> {
  if (!(await eraseRunsOf(eraser, name))) return;
  await eraseChatsOf(eraser, name);
  await eraseObjectsOf(eraser, id);
  // An object holds a file as "SPACE/OBJECT", and "0" is the character after "/".
  const isObject = sql<SqlBool>`holder > ${`${id}/`} and holder < ${`${id}0`}`;
  await releaseFiles(eraser, name.split("/")[0] as string, isObject);
  await eraseReaders(eraser, [name, peersOf(id)]);
  // No index leads from a space to the rows of `object_values` or `runs`, and a kernel must not go before its runs.
  const isDone = (table: string): boolean =>
    ["object_values", "objects", "runs", "kernels", "chats"].includes(table);
  for (const [column, owner] of [
    ["space_id", id],
    ["space", name],
  ] as const) {
    for (const table of tablesOwnedBy(column).filter((each) => !isDone(each)))
      await eraseWhere(eraser, table, isAmong(column, [owner]));
  }
}

/** Repeats the query until it finds nothing, so the caller must erase each page. */
async function* untilEmpty(query: { execute(): Promise<{ id: string }[]> }): AsyncGenerator<string[]> {
  for (let rows = await query.execute(); rows.length > 0; rows = await query.execute())
    yield rows.map(({ id }) => id);
}

/** Returns false if it met a run that has not ended. */
async function eraseRunsOf(eraser: Eraser, space: string): Promise<boolean> {
  const next = eraser.db
    .selectFrom("kernels")
    .select("id")
    .where("space", "=", space)
    .limit(PER_STEP.kernels);
  for await (const ids of untilEmpty(next)) {
    const runs: RunLinks[] = [];
    for await (const page of linksOfRuns(eraser.db, "kernel_id", ids)) runs.push(...page);
    // A tree would run a child again that it cannot find, so one that has just begun spares all.
    if ((await unfinishedRoots(eraser.db, space)).length > 0) return false;
    await emptyKernels(eraser, space, ids);
    await eraseRuns(eraser, runs);
    await eraseKernels(eraser, ids);
  }
  return true;
}

async function eraseChatsOf(eraser: Eraser, space: string): Promise<void> {
  const next = eraser.db.selectFrom("chats").select("id").where("space", "=", space).limit(PER_STEP.chats);
  for await (const ids of untilEmpty(next)) {
    const tables = tablesOwnedBy("chat_id");
    for (const table of tables) await eraseWhere(eraser, table, isAmong("chat_id", ids));
    await releaseFiles(eraser, space, isAmong("holder", ids));
    await eraser.step(async (tx) => {
      // Nothing would lead to what was written since.
      for (const table of tables) await eraseWhere(within(tx), table, isAmong("chat_id", ids));
      await releaseFiles(within(tx), space, isAmong("holder", ids));
      await tx.deleteFrom("chats").where("id", "in", ids).execute();
    });
  }
}

async function eraseObjectsOf(eraser: Eraser, spaceId: string): Promise<void> {
  const next = eraser.db
    .selectFrom("objects")
    .select("id")
    .where("space_id", "=", spaceId)
    .limit(PER_STEP.objects);
  for await (const ids of untilEmpty(next)) {
    await eraser.step(async (tx) => {
      await tx
        .deleteFrom("object_values")
        .where("object_id", "in", ids)
        .where("space_id", "=", spaceId)
        .execute();
      await tx.deleteFrom("objects").where("space_id", "=", spaceId).where("id", "in", ids).execute();
    });
  }
}

async function removable(db: Db, name: string): Promise<Space> {
  const space = await findSpace(db, name);
  // The agents' definitions are in a space whose name begins so.
  if (!space || name.startsWith("_/")) {
    const names = (await db.selectFrom("spaces").select("name").execute()).map((each) => each.name);
    throw new AnyrtError(
      "space_not_found",
      `No space ${shown(name)}. There are: ${choices(
        name,
        names.filter((each) => !each.startsWith("_/")),
      )}.`,
    );
  }
  if (name !== WORKING_SPACE && space.shipped_hash === null) return space;
  throw new AnyrtError("not_allowed", `Every home has the space "${name}", so it cannot be removed.`);
}

async function withOwned(db: Db, space: Space): Promise<Space[]> {
  if (space.role !== "working") return [space];
  return (await reachableSpaces(db, space.name)).filter(({ role }) => role !== "overlay");
}
