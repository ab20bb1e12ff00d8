// How much each memory is used in this home. These are counters, so they are plain rows and do not sync.

import type { Tx } from "../store/schema.ts";

/** A use makes a memory fully salient again. */
export async function countUses(tx: Tx, space_id: string, ids: string[], now: number): Promise<void> {
  if (ids.length === 0) return;
  const counts = new Map<string, number>();
  for (const id of ids) counts.set(id, (counts.get(id) ?? 0) + 1);
  const fresh = { used_at: now, salience: 1, salience_at: now };
  await tx
    .insertInto("memory_uses")
    .values(Array.from(counts, ([memory_id, uses]) => ({ space_id, memory_id, uses, ...fresh })))
    .onConflict((conflict) =>
      conflict
        .columns(["space_id", "memory_id"])
        .doUpdateSet((row) => ({ ...fresh, uses: row("memory_uses.uses", "+", row.ref("excluded.uses")) })),
    )
    .execute();
}

/** `at` is the time from which the next halving is counted. A use since then stands. */
export async function setSalience(
  tx: Tx,
  space_id: string,
  ...given: { id: string; salience: number; at: number }[]
): Promise<void> {
  // One statement may change a row only once.
  const latest = new Map(given.toSorted((a, b) => a.at - b.at).map((each) => [each.id, each]));
  if (latest.size === 0) return;
  await tx
    .insertInto("memory_uses")
    .values(
      Array.from(latest.values(), ({ id, salience, at }) => ({
        space_id,
        memory_id: id,
        uses: 0,
        salience,
        salience_at: at,
      })),
    )
    .onConflict((conflict) =>
      conflict
        .columns(["space_id", "memory_id"])
        .doUpdateSet(({ ref }) => ({
          salience: ref("excluded.salience"),
          salience_at: ref("excluded.salience_at"),
        }))
        .whereRef("memory_uses.salience_at", "<=", "excluded.salience_at"),
    )
    .execute();
}
