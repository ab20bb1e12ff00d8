import { rm } from "node:fs/promises";
import { AnyrtError } from "../base/errors.ts";
import { IN_MEMORY } from "../base/home.ts";
import { choices, shown } from "../base/strict.ts";
import { CATALOG_COUNTER, WORKING_SPACE } from "../catalog/entries.ts";
import { ownFolder } from "../effects/shell/shell.ts";
import { unfinishedRoots } from "../runs/table.ts";
import type { System } from "../runtime.ts";
import { reachableSpaces } from "../spaces/access.ts";
import { findSpace, type Space } from "../spaces/spaces.ts";
import { raiseCounter } from "../store/counters.ts";
import { eraseRows } from "../store/erase.ts";
import type { Db } from "../store/schema.ts";
import { peersOf } from "../sync/files.ts";
import { forgetToken } from "../sync/remotes.ts";

/** A caller that keeps starting runs in the space could otherwise hold this up for ever. */
const MAX_ROUNDS = 10;

/** Returns the names of the spaces that went. If it is cut short, calling it again does the rest. */
export async function removeSpace(system: System, name: string): Promise<string[]> {
  const { store, runs, events, search, home } = system;
  const space = await removable(store.db, name);
  // First whatever could start new work.
  await store.write(async (tx) => {
    for (const table of ["tokens", "triggers", "firings"] as const)
      await tx.deleteFrom(table).where("space", "=", name).execute();
  });

  for (let round = 0; round < MAX_ROUNDS; round++) {
    await Promise.all((await unfinishedRoots(store.db, name)).map((id) => runs.cancel(id)));
    await Promise.all([events.flush(), runs.checkpoints.flush()]);
    if (home !== IN_MEMORY && space.role === "working")
      await rm(ownFolder(home, name), { recursive: true, force: true });
    for (const each of await withOwned(store.db, space)) {
      await forgetToken(system, each.name);
      await search.drop({ space: each.name });
    }

    const removed = await store.write(async (tx) => {
      if ((await unfinishedRoots(tx, name)).length > 0) return undefined;
      const spaces = await withOwned(tx, space);
      for (const each of spaces) {
        await search.dropIn(tx, { space: each.name });
        await eraseRows(tx, each, [each.name, peersOf(each.id)]);
      }
      await raiseCounter(tx, CATALOG_COUNTER);
      return spaces.map((each) => each.name);
    });
    if (!removed) continue;
    await store.compact();
    return removed;
  }
  throw new AnyrtError(
    "conflict",
    `Runs keep starting in "${name}". Stop what starts them, and remove it again.`,
  );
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
