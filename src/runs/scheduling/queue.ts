// A run that has to wait for its kernel is stored at once, as "running" with no kernel yet, and has a place in that
// kernel's queue. The process that waits holds a lease on the place. When the lease ends, any process may take it over.

import { isHeld, type LeaseColumns, thisProcess } from "../../store/leases.ts";
import type { Db, Tables, Tx } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import type { KernelChoice } from "../request.ts";

const HEARTBEAT_MS = 1000;
const IDS_PER_WRITE = 500;

export type Place = Tables["queued_runs"];

export function findPlace(db: Db, runId: string): Promise<Place | undefined> {
  return db.selectFrom("queued_runs").selectAll().where("run_id", "=", runId).executeTakeFirst();
}

/** Of each queue, the last run that no process waits with. Resuming that one resumes those before it. */
export async function abandonedRuns(db: Db): Promise<string[]> {
  const places = await db.selectFrom("queued_runs").selectAll().orderBy("position").execute();
  const abandoned = places.filter((place) => !isHeld(place));
  return [...new Map(abandoned.map(({ kernel_id, run_id }) => [kernel_id, run_id])).values()];
}

function heldHere(leaseMs: number): LeaseColumns {
  return { lease_holder: thisProcess(), lease_expires_at: Date.now() + leaseMs };
}

/** Call it in the kernel's lane. */
export async function addPlace(tx: Tx, runId: string, kernel: KernelChoice, leaseMs: number): Promise<void> {
  const queue = tx.selectFrom("queued_runs").select("position").where("kernel_id", "=", kernel.id);
  const last = await queue.orderBy("position", "desc").limit(1).executeTakeFirst();
  const place = { run_id: runId, kernel_id: kernel.id, kernel_name: kernel.name ?? null };
  await tx
    .insertInto("queued_runs")
    .values({ ...place, position: (last?.position ?? 0) + 1, ...heldHere(leaseMs) })
    .execute();
}

/** The places that this runtime waits in. */
export class HeldPlaces {
  private readonly store: Store;
  private readonly held = new Map<string, () => void>();
  private timer: NodeJS.Timeout | undefined;
  private renewing: Promise<void> | undefined;

  constructor(store: Store) {
    this.store = store;
  }

  /** Whether it got the place, which it does only if nobody holds it. */
  takeOver({ run_id, kernel_id }: Place): Promise<boolean> {
    return this.store.writeUnflushed(
      async (tx) => {
        const place = await findPlace(tx, run_id);
        if (!place || isHeld(place)) return false;
        await tx
          .updateTable("queued_runs")
          .set(heldHere(this.store.leaseMs))
          .where("run_id", "=", run_id)
          .execute();
        return true;
      },
      [`kernel ${kernel_id}`],
    );
  }

  /** Renews the lease until `forget`. `onGone` hears that the place has gone, as it does at a cancel. */
  keep(runId: string, onGone: () => void): void {
    this.held.set(runId, onGone);
    this.timer ??= setInterval(() => {
      // If the store is away, the run's next try for its kernel says so.
      this.renewing ??= this.renew()
        .catch(() => {})
        .then(() => {
          this.renewing = undefined;
        });
    }, HEARTBEAT_MS);
  }

  gone(runId: string): void {
    this.held.get(runId)?.();
  }

  forget(runId: string): void {
    this.held.delete(runId);
    if (this.held.size > 0) return;
    clearInterval(this.timer);
    this.timer = undefined;
  }

  /** Leaves the place to any process, without the wait for its lease to end. */
  async release(runId: string): Promise<void> {
    this.forget(runId);
    await this.renewing;
    await this.store.writeUnflushed(
      (tx) => tx.updateTable("queued_runs").set({ lease_holder: null }).where("run_id", "=", runId).execute(),
      [],
    );
  }

  private async renew(): Promise<void> {
    const all = [...this.held.keys()];
    for (let start = 0; start < all.length; start += IDS_PER_WRITE) {
      const ids = all.slice(start, start + IDS_PER_WRITE);
      const renewed = await this.store.writeUnflushed((tx) => {
        const update = tx.updateTable("queued_runs").set(heldHere(this.store.leaseMs));
        return update.where("run_id", "in", ids).returning("run_id").execute();
      }, []);
      const left = new Set(renewed.map(({ run_id }) => run_id));
      for (const id of ids) if (!left.has(id)) this.gone(id);
    }
  }
}
