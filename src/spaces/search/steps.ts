// An index changes in short transactions. Each is made from what was read before it, so it commits only if the
// collection is still at the step where that was read.

import type { Tx } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import type { Work } from "../../work/work.ts";
import type { CollectionRow } from "./collection.ts";

/** Another process has taken a step first, or the index was dropped. */
export class Overtaken extends Error {}

export type Progress = Partial<Omit<CollectionRow, "id" | "name" | "space" | "step">>;

export class Steps {
  readonly store: Store;
  readonly work: Work;
  /** As of the last step. */
  row: CollectionRow;

  constructor(store: Store, work: Work, row: CollectionRow) {
    this.store = store;
    this.work = work;
    this.row = row;
  }

  /** Commits `change` together with `progress`, or throws `Overtaken`. */
  async take<Result>(progress: Progress, change: (tx: Tx) => Promise<Result>): Promise<Result> {
    const { id, name, step } = this.row;
    const next = { ...progress, step: step + 1 };
    const result = await this.write(async (tx) => {
      const { numUpdatedRows } = await tx
        .updateTable("search_collections")
        .set(next)
        .where((where) => where.and({ name, id, step }))
        .executeTakeFirstOrThrow();
      if (numUpdatedRows === 0n) throw new Overtaken();
      return change(tx);
    });
    this.row = { ...this.row, ...next };
    return result;
  }

  /** Lets the matcher tidy up after so many tokens were added or removed. */
  async tidy(tokens: number): Promise<void> {
    const { tidying } = this.store.matcher;
    if (!tidying) return;
    for (let left = tokens; left > 0; left -= tidying.tokensPerStep) {
      if (!(await this.write(tidying.step))) return;
    }
  }

  private async write<Result>(change: (tx: Tx) => Promise<Result>): Promise<Result> {
    await this.work.pause();
    return this.store.writeUnflushed(change, [`search ${this.row.id}`]);
  }
}
