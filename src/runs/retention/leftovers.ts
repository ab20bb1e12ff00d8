// What an erasure leaves to be done after its last commit. A counter says that it is due, so a crash only puts it off.

import { clearCounter, readCounter } from "../../store/counters.ts";
import { UNWIPED_COUNTER } from "../../store/erase.ts";
import type { Store } from "../../store/store.ts";
import { removeUnusedImages } from "./prune.ts";
import { emptyReport, removeLooseBlobs } from "./sweep.ts";

/**
 * It takes the unused images and blobs of the whole home, since one whose checkpoint was replaced, or whose run
 * retention has removed, no longer says whose it was.
 */
export async function removeLeftovers(store: Store, signal: AbortSignal): Promise<void> {
  const due = await readCounter(store.db, UNWIPED_COUNTER);
  if (due === 0) return;
  const sweep = { store, report: emptyReport() };
  for (const steps of [removeUnusedImages(sweep, ""), removeLooseBlobs(sweep)]) {
    for await (const _ of steps) {
      signal.throwIfAborted();
      await store.work.nextSlice();
    }
  }
  await store.wipe(signal);
  await store.write((tx) => clearCounter(tx, UNWIPED_COUNTER, due), []);
}
