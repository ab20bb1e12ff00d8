// Lists and compares releases.

import { posix } from "node:path";
import type { StoredDefinition } from "../agents/stored.ts";
import { diffSources } from "../catalog/authoring/diff.ts";
import type { Entry } from "../catalog/entries.ts";
import {
  contentOf,
  filesOf,
  getRelease,
  keyOf,
  listedIn,
  listingsOf,
  liveRelease,
  type ReleaseRow,
  releasedSpaces,
  requireReleases,
} from "../catalog/releases.ts";
import { ENTRY } from "../language/program/paths.ts";
import type { NamedObject } from "../spaces/objects.ts";
import { spaceId } from "../spaces/spaces.ts";
import type { Db } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { changesBetween, isAgent, standingIn } from "./content.ts";
import type { Changes } from "./report.ts";

export interface ReleaseSummary extends Omit<Changes, "unchanged"> {
  target: string;
  number: number;
  kind: ReleaseRow["kind"];
  /** "unused": it was staged, and then promoted, replaced or discarded. */
  state: "live" | "staged" | "past" | "unused";
  origin?: number;
  createdAt: string;
  isKept: boolean;
}

/** By target, and then newest first. Each has its changes from the release that was live before it. */
export async function listReleases(
  db: Db,
  only: string | undefined,
  limit: number,
): Promise<ReleaseSummary[]> {
  if (only !== undefined) await requireReleases(db, only);
  const summaries: ReleaseSummary[] = [];
  for (const target of only === undefined ? await releasedSpaces(db) : [only]) {
    const live = await liveRelease(db, target);
    const all = db.selectFrom("releases").selectAll().where("space_id", "=", spaceId(target));
    for (const row of await all.orderBy("number", "desc").limit(limit).execute()) {
      summaries.push({ target, state: stateOf(row, live), ...summaryOf(row, await liveBefore(db, row)) });
    }
  }
  return summaries;
}

function summaryOf(
  row: ReleaseRow,
  before: ReleaseRow | undefined,
): Omit<ReleaseSummary, "target" | "state"> {
  const { number, kind } = row;
  const isKept = row.content !== null;
  const isComparable = isKept && before?.content !== null;
  const { added, updated, removed } = isComparable
    ? changesBetween(listedIn(before), listedIn(row))
    : changesBetween([], []);
  const createdAt = new Date(row.created_at).toISOString();
  return { number, kind, origin: row.origin ?? undefined, createdAt, isKept, added, updated, removed };
}

function stateOf(row: ReleaseRow, live: ReleaseRow | undefined): ReleaseSummary["state"] {
  if (row.catalog === null) return row.is_staged ? "staged" : "unused";
  return row.number === live?.number ? "live" : "past";
}

function liveBefore(db: Db, { space_id, number }: ReleaseRow): Promise<ReleaseRow | undefined> {
  const earlier = db
    .selectFrom("releases")
    .selectAll()
    .where("space_id", "=", space_id)
    .where("number", "<", number);
  return earlier.where("catalog", "is not", null).orderBy("number", "desc").limit(1).executeTakeFirst();
}

export interface Comparison extends Changes {
  /** Absent: nothing was live before `to`, or it was compared with what is current. */
  from?: number;
  to: number;
  diff: string;
}

export async function compareReleases(
  { db, work }: Store,
  target: string,
  numbers: { from?: number; current?: boolean; to?: number },
): Promise<Comparison> {
  const [newest] = await listReleases(db, target, 1);
  const to = await getRelease(db, { target, number: numbers.to ?? (newest as ReleaseSummary).number });
  const news = await contentOf(db, to);
  const { from, olds } = numbers.current
    ? { from: undefined, olds: await standingIn(db, target, news) }
    : await startOf(db, target, to, numbers.from);
  const diff = await work.run(diffSources, { olds: textsOf(olds, news), news: textsOf(news, olds) });
  return { from, to: to.number, ...changesBetween(listingsOf(olds), listedIn(to)), diff };
}

async function startOf(
  db: Db,
  target: string,
  to: ReleaseRow,
  number: number | undefined,
): Promise<{ from?: number; olds: NamedObject[] }> {
  const from = number === undefined ? await liveBefore(db, to) : await getRelease(db, { target, number });
  return { from: from?.number, olds: from ? await contentOf(db, from) : [] };
}

/** Text by the path that it has in a folder, of what `others` lack or have otherwise. */
function textsOf(content: NamedObject[], others: NamedObject[]): Record<string, string> {
  const values = new Map(others.map((each) => [keyOf(each), each.value]));
  return Object.fromEntries(
    content.filter((each) => values.get(keyOf(each)) !== each.value).flatMap(filesIn),
  );
}

function filesIn(object: NamedObject): [string, string][] {
  const value = JSON.parse(object.value);
  if (isAgent(object)) return [[`agents/${object.name}.yaml`, (value as StoredDefinition).source]];
  const entry = { ...object, value } as Entry;
  const beside = filesOf(object).map(({ name, size, hash }) => [name, `${size} bytes, SHA-256 ${hash}\n`]);
  const files = [...Object.entries(entry.value.sources), ...beside] as [string, string][];
  return files.map(([path, text]) => [posix.join(folderOf(entry), path), text]);
}

function folderOf({ type, name, value }: Entry): string {
  if (type === "program") return ENTRY.test(value.entry) ? `programs/${name}` : "programs";
  if (type === "agent_skill") return `skills/${name}`;
  return type === "readme" ? "" : "skills";
}
