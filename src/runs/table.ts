// The table `runs`. Every query of it is here, so that what a row means is decided in one place. The exception passes over
// all of a space's tables: `store/stored-bytes.ts`.

import { type RawBuilder, type SelectQueryBuilder, type SqlBool, sql } from "kysely";
import { AnyrtError } from "../base/errors.ts";
import { slices } from "../spaces/search/collection.ts";
import type { LeaseColumns } from "../store/leases.ts";
import { unpack } from "../store/packed.ts";
import { prepared, preparedInsert } from "../store/prepared.ts";
import type { Db, Tables, Tx } from "../store/schema.ts";
import { unawaited } from "../store/unawaited.ts";
import type { Conclusion } from "./results/digest.ts";
import type { Plan } from "./trace/records.ts";

export type RunRow = Tables["runs"];

/** What is known of a run before it has its kernel. */
export type RunIdentity = Pick<
  RunRow,
  "id" | "parent_id" | "root_id" | "kind" | "title" | "space" | "request_hash"
>;

export interface StoredRun {
  row: RunRow;
  plan: Plan;
}

export interface RunFilter {
  limit: number;
  /** Absent: only the runs at the top of their trees. */
  parentId?: string;
  space?: string;
  /** Only runs that started before this one. */
  before?: string;
  /** "failed" also finds a turn with a cell that failed, and no run that was stopped. */
  state?: "running" | "suspended" | "ok" | "failed" | "stopped";
  kind?: RunRow["kind"];
  /** Patterns for `like`, in lower case. */
  titleLike?: string[];
  /** Only runs that started at `from` or later, and before `to`. */
  started?: { from: number; to: number };
}

export function hasEnded({ status }: Pick<RunRow, "status">): boolean {
  return status === "ok" || status === "error";
}

/** A run that waits for its kernel is stored as "running", and has no place among that kernel's runs yet. */
export function isQueued({ ordinal }: RunRow): boolean {
  return ordinal === 0;
}

/**
 * Whether a run's end must be on the disk before anyone is told of it. A turn writes its chat, which its conclusion does
 * not list. A cancelled run that came back would make writes that nobody wants.
 */
export function mustLast({ kind }: RunRow, { writes, error }: Conclusion): boolean {
  return kind === "turn" || writes.first.length > 0 || error?.code === "cancelled";
}

export function mishapOf({ error }: Conclusion): RunRow["mishap"] {
  if (!error) return null;
  return error.code === "cancelled" ? "stopped" : "failed";
}

export function unknownRun(id: string): AnyrtError {
  return new AnyrtError("unknown_run", `No run "${id}" is stored. "anyrt trace ls" lists the runs.`);
}

/** A run that was stored without a hash passes. */
export function checkSameRequest(
  { id, request_hash: stored }: Pick<RunRow, "id" | "request_hash">,
  requestHash: string | null | undefined,
): void {
  if (!stored || !requestHash || stored === requestHash) return;
  throw new AnyrtError(
    "key_reused",
    `This Idempotency-Key started run ${id}, with another body. Give each new request a key of its own.`,
  );
}

export async function withPlan(db: Db, row: RunRow): Promise<StoredRun> {
  return { row, plan: await unpack(db, row.plan) };
}

const selectRun = prepared((db, { id }: { id: string }) =>
  db.selectFrom("runs").selectAll().where("id", "=", id),
);
const selectId = prepared((db, { id }: { id: string }) =>
  db.selectFrom("runs").select("id").where("id", "=", id),
);
const selectAt = prepared((db, { id, ordinal }: { id: string; ordinal: number }) =>
  db.selectFrom("runs").selectAll().where("kernel_id", "=", id).where("ordinal", "=", ordinal),
);

export async function findRun(db: Db, id: string): Promise<RunRow | undefined> {
  return (await selectRun(db, { id })).rows[0];
}

export async function getRun(db: Db, id: string): Promise<RunRow> {
  const row = await findRun(db, String(id));
  if (row) return row;
  throw unknownRun(id);
}

export async function hasRun(db: Db, id: string): Promise<boolean> {
  return (await selectId(db, { id })).rows.length > 0;
}

export async function runAt(db: Db, kernelId: string, ordinal: number): Promise<RunRow | undefined> {
  return (await selectAt(db, { id: kernelId, ordinal })).rows[0];
}

/** Only this one of a kernel's runs can be unfinished. */
export function lastRunOf(db: Db, kernelId: string): Promise<RunRow | undefined> {
  const runs = db.selectFrom("runs").selectAll().where("kernel_id", "=", kernelId);
  return runs.orderBy("ordinal", "desc").limit(1).executeTakeFirst();
}

/** The runs between two ordinals that left their mark on the kernel, in order. */
export function runsBetween(db: Db, kernelId: string, after: number, before: number): Promise<RunRow[]> {
  const kept = db
    .selectFrom("runs")
    .selectAll()
    .where("kernel_id", "=", kernelId)
    .where("rolled_back", "=", 0);
  return kept.where("ordinal", ">", after).where("ordinal", "<", before).orderBy("ordinal").execute();
}

/** In the order in which they will run. */
export function queuedFor(db: Db, kernelId: string): Promise<RunRow[]> {
  const queued = db.selectFrom("queued_runs").innerJoin("runs", "runs.id", "run_id").selectAll("runs");
  return queued.where("queued_runs.kernel_id", "=", kernelId).orderBy("position").execute();
}

/** For a query of another table, whose `column` has a run's id. */
export function rootOfRun(column: string): RawBuilder<string | null> {
  return sql`(select root_id from runs where runs.id = ${sql.ref(column)})`;
}

export function childrenOf(db: Db, parentId: string, kind?: RunRow["kind"]): Promise<RunRow[]> {
  const children = db.selectFrom("runs").selectAll().where("parent_id", "=", parentId);
  return (kind ? children.where("kind", "=", kind) : children).orderBy("ordinal").execute();
}

export function unfinishedChildrenOf(
  db: Db,
  parentId: string,
): Promise<Pick<RunRow, "id" | "status" | "deaths">[]> {
  const children = db.selectFrom("runs").select(["id", "status", "deaths"]).where("parent_id", "=", parentId);
  return children.where("ended_at", "is", null).orderBy("id").execute();
}

/** The part of a filter that an index serves. */
function indexedRuns(
  db: Db,
  { parentId, space, state, started }: RunFilter,
): SelectQueryBuilder<Tables, "runs", object> {
  const isUnfinished = state === "running" || state === "suspended";
  let query = db.selectFrom("runs");
  if (parentId !== undefined) query = query.where("parent_id", "=", parentId);
  // The two say the same. The first leaves only the index on the status, which has few such runs.
  else query = isUnfinished ? query.whereRef("id", "=", "root_id") : query.where("parent_id", "is", null);
  if (space !== undefined) query = query.where("space", "=", space);
  if (started) query = query.where("started_at", ">=", started.from).where("started_at", "<", started.to);
  if (state === "failed" || state === "stopped") query = query.where("mishap", "is not", null);
  return isUnfinished ? query.where("status", "=", state) : query;
}

/** When the run began that is `count` places back, counting those that the rest of the filter would pass over. */
export async function startBack(db: Db, filter: RunFilter, count: number): Promise<number | undefined> {
  const newest = indexedRuns(db, filter)
    .select("started_at")
    .orderBy("parent_id", "desc")
    .orderBy("started_at", "desc");
  return (await newest.limit(1).offset(count).executeTakeFirst())?.started_at;
}

/** Newest first. */
export async function findRuns(db: Db, filter: RunFilter): Promise<RunRow[]> {
  const { limit, before, state, kind, titleLike = [] } = filter;
  let query = indexedRuns(db, filter).selectAll();
  if (state === "ok") query = query.where("status", "=", "ok");
  if (state === "failed" || state === "stopped")
    query = query.where("mishap", state === "failed" ? "!=" : "=", "stopped");
  if (kind) query = query.where("kind", "=", kind);
  for (const pattern of titleLike) query = query.where(sql`lower(title)`, "like", pattern);
  if (before !== undefined) {
    const { started_at, id } = await getRun(db, before);
    query = query.where(({ eb, refTuple, tuple }) =>
      eb(refTuple("started_at", "id"), "<", tuple(started_at, id)),
    );
  }
  // All have one parent. But for "is null", PostgreSQL reads an index in order only if the sort names it too.
  const newest = query.orderBy("parent_id", "desc").orderBy("started_at", "desc").orderBy("id", "desc");
  return newest.limit(limit).execute();
}

/** Those that failed or were stopped. */
export function failedChildrenOf(db: Db, parentId: string): Promise<RunRow[]> {
  const children = db.selectFrom("runs").selectAll().where("parent_id", "=", parentId);
  return children.where("mishap", "in", ["failed", "stopped"]).execute();
}

export function turnsAmong(db: Db, space: string, ids: string[]): Promise<RunRow[]> {
  const turns = db.selectFrom("runs").selectAll().where("space", "=", space).where("kind", "=", "turn");
  return turns.where("id", "in", ids).execute();
}

export function statusesOf(db: Db, ids: string[]): Promise<Pick<RunRow, "id" | "status">[]> {
  return db.selectFrom("runs").select(["id", "status"]).where("id", "in", ids).execute();
}

export async function countRuns(db: Db, status: RunRow["status"]): Promise<number> {
  const count = db.selectFrom("runs").select(({ fn }) => fn.countAll<number>().as("count"));
  return (await count.where("status", "=", status).executeTakeFirstOrThrow()).count;
}

/** Of one working space, or else of the home. */
export async function unfinishedRoots(db: Db, space?: string): Promise<string[]> {
  const unfinished = db.selectFrom("runs").select("id").where("status", "in", ["running", "suspended"]);
  const roots = unfinished.whereRef("id", "=", "root_id");
  return (await (space === undefined ? roots : roots.where("space", "=", space)).execute()).map(
    ({ id }) => id,
  );
}

/** Each with the lease of its kernel. */
export function runningRoots(db: Db, among?: string[]): Promise<({ id: string } & LeaseColumns)[]> {
  const roots = db
    .selectFrom("runs")
    .innerJoin("kernels", "kernels.id", "runs.kernel_id")
    .select(["runs.id", "lease_holder", "lease_expires_at"])
    .where("status", "=", "running")
    .whereRef("runs.id", "=", "root_id");
  return (among ? roots.where("runs.id", "in", among) : roots).execute();
}

/** For a query of another table: a column of the run whose id is in `idColumn`. It is null if that run is not stored. */
export function runColumn<Column extends keyof RunRow>(
  column: Column,
  idColumn: string,
): RawBuilder<RunRow[Column] | null> {
  return sql`(select ${sql.ref(`runs.${column}`)} from runs where runs.id = ${sql.ref(idColumn)})`;
}

/** For a query of `kernels`: when its oldest run ended, or `ifUnfinished`. It is null if the kernel has no run. */
export function firstEndOfKernel(ifUnfinished: number): RawBuilder<number | null> {
  return sql`(select coalesce(ended_at, ${ifUnfinished}) from runs where kernel_id = kernels.id order by ordinal limit 1)`;
}

export type OldRun = Pick<RunRow, "id" | "space" | "status" | "ordinal" | "started_at">;

export function oldestRunsOf(db: Db, kernelId: string, limit: number): Promise<OldRun[]> {
  const runs = db.selectFrom("runs").select(["id", "space", "status", "ordinal", "started_at"]);
  return runs.where("kernel_id", "=", kernelId).orderBy("ordinal").limit(limit).execute();
}

/** A run is retained until the root of its tree ended by `cutoff`, and no trigger has yet to read how. */
export function retentionOf(
  db: Db,
  kernelId: string,
  { after, limit, cutoff }: { after: number; limit: number; cutoff: number },
): Promise<{ ordinal: number; isRetained: SqlBool }[]> {
  const isRetained = sql<SqlBool>`(runs.ended_at is null
    or exists (select 1 from runs as root
      where root.id = runs.root_id and (root.ended_at is null or root.ended_at > ${cutoff}))
    or coalesce((select state from firings where firings.id = runs.root_id), '') = 'started')`;
  const runs = db.selectFrom("runs").select(["ordinal", isRetained.as("isRetained")]);
  return runs
    .where("kernel_id", "=", kernelId)
    .where("ordinal", ">", after)
    .orderBy("ordinal")
    .limit(limit)
    .execute();
}

const LINKS = ["id", "root_id", "kind", "kernel_id", "ordinal", "ended_at"] as const;
const PER_PAGE = { ids: 100, runs: 500 };

/** How a run hangs together with others. */
export type RunLinks = Pick<RunRow, (typeof LINKS)[number]>;

/** The runs that have one of `values` in `column`, in pages. A kernel's come in order. */
export async function* linksOfRuns(
  db: Db,
  column: "id" | "parent_id" | "kernel_id",
  values: string[],
): AsyncGenerator<RunLinks[]> {
  const runs = db.selectFrom("runs").select(LINKS);
  for (const some of slices(values, PER_PAGE.ids)) {
    const matching = runs.where(column, "in", some);
    if (column !== "kernel_id") {
      yield* slices(await matching.execute(), PER_PAGE.runs);
      continue;
    }
    const ordered = matching.orderBy("kernel_id").orderBy("ordinal").limit(PER_PAGE.runs);
    const page = await ordered.execute();
    yield page;
    const last = page[PER_PAGE.runs - 1];
    if (!last) continue;
    yield* laterRunsOf(db, last);
    yield* linksOfRuns(
      db,
      column,
      some.filter((id) => id > last.kernel_id),
    );
  }
}

async function* laterRunsOf(db: Db, first: RunLinks): AsyncGenerator<RunLinks[]> {
  const runs = db
    .selectFrom("runs")
    .select(LINKS)
    .where("kernel_id", "=", first.kernel_id)
    .orderBy("ordinal");
  for (let last: RunLinks | undefined = first; last; ) {
    const page: RunLinks[] = await runs.where("ordinal", ">", last.ordinal).limit(PER_PAGE.runs).execute();
    yield page;
    last = page[PER_PAGE.runs - 1];
  }
}

type Root = Pick<RunRow, "id" | "kind" | "title" | "started_at" | "ended_at"> & { kernelName: string | null };

/** In pages, oldest first. */
export async function* rootsOfSpace(db: Db, space: string): AsyncGenerator<Root[]> {
  const roots = db
    .selectFrom("runs")
    .select(["id", "kind", "title", "started_at", "ended_at"])
    .select(sql<string | null>`(select name from kernels where kernels.id = kernel_id)`.as("kernelName"))
    .where("parent_id", "is", null)
    .where("space", "=", space)
    .orderBy("parent_id")
    .orderBy("started_at")
    .orderBy("id")
    .limit(PER_PAGE.runs);
  for (let last: Pick<Root, "id" | "started_at"> | undefined = { id: "", started_at: 0 }; last; ) {
    const { id, started_at } = last;
    const page: Root[] = await roots
      .where(({ eb, refTuple, tuple }) => eb(refTuple("started_at", "id"), ">", tuple(started_at, id)))
      .execute();
    yield page;
    last = page[PER_PAGE.runs - 1];
  }
}

/** For a query of `kernels`. */
export const hasNoRuns: RawBuilder<SqlBool> = sql`not exists (select 1 from runs where kernel_id = kernels.id)`;

export const insertRuns = preparedInsert("runs");

export function updateRun(tx: Tx, id: string, columns: Partial<RunRow>): Promise<unknown> {
  return tx.updateTable("runs").set(columns).where("id", "=", id).execute();
}

type ResultColumns = Pick<
  RunRow,
  "id" | "status" | "ended_at" | "fuel" | "rolled_back" | "result" | "mishap"
>;

const failedCell = sql`case when kind = 'turn' and exists (select 1 from runs as cell
  where cell.parent_id = runs.id and cell.mishap = 'failed' and cell.kind = 'cell') then 'cell' end`;

export const putResult = prepared((tx, { id, mishap, ...columns }: ResultColumns) => {
  const update = tx.updateTable("runs").set({ ...columns, mishap: sql`coalesce(${mishap}, ${failedCell})` });
  return { compile: () => unawaited(update.where("id", "=", id).compile()) };
});

export function requestCancel(tx: Tx, id: string): Promise<unknown> {
  const unfinished = tx.updateTable("runs").where("id", "=", id).where("ended_at", "is", null);
  return unfinished.set({ cancel_requested: 1 }).execute();
}

export function deleteRuns(tx: Tx, ids: string[]): Promise<unknown> {
  return tx.deleteFrom("runs").where("id", "in", ids).execute();
}
