// The first client to claim a call of a client tool runs it, and no other ever does: it may have had its effect.

import { AnyrtError } from "../../base/errors.ts";
import type { Store } from "../../store/store.ts";
import { getOpenInterrupt, type StoredDetail } from "./waits.ts";

/** "abandoned": its claimant has fallen silent, so the call is over and its run can go on. */
type Claiming = "granted" | "held" | "abandoned";

/**
 * The same claimant renews its claim. One that has lapsed ends the call only when another client asks, so a handler
 * that blocks its page, or a server that was away, loses no answer.
 */
export function claimCall(store: Store, id: string, claimant: string, holdMs: number): Promise<Claiming> {
  return store.write(async (tx) => {
    const wait = await getOpenInterrupt(tx, id);
    if (wait.kind !== "client") {
      throw new AnyrtError(
        "invalid_argument",
        `Interrupt ${id} is no call of a client tool. Just resolve it.`,
      );
    }
    const detail = JSON.parse(wait.detail) as StoredDetail;
    const [row, now] = [tx.updateTable("waits").where("id", "=", id), Date.now()];
    if (!detail.claim || detail.claim.claimant === claimant) {
      const claim = { claimant, heldUntil: now + holdMs };
      await row.set({ detail: JSON.stringify({ ...detail, claim }) }).execute();
      return "granted";
    }
    if (detail.claim.heldUntil > now) return "held";
    await row.set({ due_at: now }).execute();
    return "abandoned";
  });
}
