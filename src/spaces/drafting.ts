// Takes a draft from its first read to its commit. Nothing here loads Yjs.

import type { Db, Tx } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import type { Work } from "../work/work.ts";
import { Draft, type DraftOptions, StaleDraft } from "./draft.ts";
import type { Space } from "./spaces.ts";

interface Drafting<Result> extends Pick<DraftOptions, "store" | "isUnlimited"> {
  /** The working space or the overlay that the space belongs to, or is. */
  owner: string;
  space(db: Db): Promise<Space>;
  /**
   * It runs again if another process came between, so it must change nothing but its drafts. `draftOf` gives that of
   * any space of the owner's. All commit together.
   */
  prepare(draft: Draft, draftOf: (space: Space) => Draft): Promise<Result>;
  /** Calls `write` in a transaction. Absent: one of its own. */
  commit?(write: (tx: Tx) => Promise<void>, result: Result): Promise<unknown>;
}

/** The writes of one process to an owner's spaces go one at a time, in the order of the calls. */
export function inWritingTurn<Result>(
  work: Work,
  owner: string,
  write: () => Promise<Result>,
): Promise<Result> {
  return work.inTurn(`write ${owner}`, write);
}

export async function writeDraft<Result>(drafting: Drafting<Result>): Promise<Result> {
  const { store, owner } = drafting;
  const result = await inWritingTurn(store.work, owner, async () => {
    for (;;) {
      try {
        return await attempt(drafting);
      } catch (error) {
        if (!(error instanceof StaleDraft)) throw error;
        await store.work.pause();
      }
    }
  });
  // After the turn, so that writes which follow each other share a flush.
  if (!drafting.commit) await store.flushToDisk();
  return result;
}

function attempt<Result>(drafting: Drafting<Result>): Promise<Result> {
  const { store, owner, isUnlimited, commit = ownTransaction(store, owner) } = drafting;
  return store.work.holding(async (take) => {
    const drafts = new Map<string, Draft>();
    const draftOf = (space: Space): Draft => {
      if (!drafts.has(space.id)) drafts.set(space.id, new Draft({ store, space, take, isUnlimited }));
      return drafts.get(space.id) as Draft;
    };
    const result = await drafting.prepare(draftOf(await drafting.space(store.db)), draftOf);
    await store.work.pause();
    await commit(async (tx) => {
      for (const draft of drafts.values()) await draft.commit(tx);
    }, result);
    return result;
  });
}

function ownTransaction(store: Store, owner: string): NonNullable<Drafting<unknown>["commit"]> {
  return (write) => store.writeUnflushed(write, [`space ${owner}`]);
}
