// The course of every erasure: stop the runs, take the bulk in short steps, take the rest in one transaction that finds
// nothing running, and clear the home's files.

import { AnyrtError } from "../../base/errors.ts";
import { IN_MEMORY } from "../../base/home.ts";
import { removeLeftovers } from "../../runs/retention/leftovers.ts";
import { findRun, isQueued } from "../../runs/table.ts";
import type { System } from "../../runtime.ts";
import { raiseCounter } from "../../store/counters.ts";
import { UNWIPED_COUNTER } from "../../store/erase.ts";
import { type Eraser, inSteps, within } from "../../store/eraser.ts";
import { unmeteredStore } from "../../store/metered.ts";
import type { Db, Tx } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import { eraseTypedLines, type Place } from "../../store/typed-lines.ts";

/** A caller that keeps starting runs could otherwise hold an erasure up for ever. */
const MAX_ROUNDS = 10;

export interface Erasure {
  place: Place;
  /** As in `the chat "support"`. */
  subject: string;
  /** The roots of the trees that must end first. */
  unfinished(db: Db): Promise<string[]>;
  /** Does what is slow, with many transactions. Runs may begin meanwhile. */
  takeBulk(eraser: Eraser, store: Store): Promise<void>;
  /** Returns false, and changes nothing, if `takeBulk` must come again first. */
  takeRest(eraser: Eraser, tx: Tx): Promise<boolean>;
}

/** The store for an erasure, which takes its turns as the space that it is for. */
export function storeFor({ store, work, closing }: System, space: string): Store {
  return unmeteredStore(store, work.begin(space, closing));
}

/** If it is cut short, the same erasure does the rest. */
export async function erase(system: System, erasure: Erasure): Promise<void> {
  const { home, events, runs } = system;
  const store = storeFor(system, erasure.place.space);
  for (let round = 0; round < MAX_ROUNDS; round++) {
    await cancelAll(system, await erasure.unfinished(store.db));
    await Promise.all([events.flush(), runs.checkpoints.flush()]);
    // A fork of what is erased stays, unless its whole space goes.
    if (Object.keys(erasure.place).length > 1) await runs.forks.settle({ space: erasure.place.space });
    await erasure.takeBulk(inSteps(store), store);
    if (home !== IN_MEMORY) await eraseTypedLines(home, erasure.place);
    const isDone = await store.write(async (tx) => {
      if ((await erasure.unfinished(tx)).length > 0 || !(await erasure.takeRest(within(tx), tx)))
        return false;
      await raiseCounter(tx, UNWIPED_COUNTER);
      return true;
    });
    if (isDone) return clearFiles(system, store);
  }
  throw new AnyrtError(
    "conflict",
    `Runs keep starting in ${erasure.subject}. Stop what starts them, and try again.`,
  );
}

/** For what has left the tables by another way than `erase`. */
export async function clearFilesAfter(system: System, space: string): Promise<void> {
  const store = storeFor(system, space);
  await store.write((tx) => raiseCounter(tx, UNWIPED_COUNTER));
  await clearFiles(system, store);
}

/** Of the erasures that wait here together, the first clears the files for all. */
function clearFiles({ inTurn, closing }: System, store: Store): Promise<void> {
  return inTurn.pass("leftovers", undefined, () => removeLeftovers(store, closing));
}

/** The queued runs go first, or each would begin as the one before it ends. */
async function cancelAll({ store, runs }: System, ids: string[]): Promise<void> {
  const cancel = (id: string): Promise<unknown> =>
    runs.cancel(id).catch((error: unknown) => {
      // Another erasure has taken it.
      if (!(error instanceof AnyrtError && error.code === "unknown_run")) throw error;
    });
  const begun: string[] = [];
  for (const id of ids) {
    const row = await findRun(store.db, id);
    if (row && isQueued(row)) await cancel(id);
    else begun.push(id);
  }
  await Promise.all(begun.map(cancel));
}
