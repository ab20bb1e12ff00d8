// Finds the objects that links may mean, for many links at a time.

import { posix } from "node:path";
import { type RawBuilder, sql } from "kysely";
import { isPostgres, startOf } from "../store/dialect.ts";
import { examined, scan } from "../store/scanner.ts";
import type { Store } from "../store/store.ts";
import { SCAN_PRICES } from "../work/prices.ts";
import { formerNameField, formerNameNumber } from "./former-names.ts";
import { leafOf, NOTE_ENDING, nameKey, OBJECT_ID } from "./link-targets.ts";
import { HIDDEN_TYPES } from "./objects.ts";
import { partsOf } from "./parts.ts";

/** For one target. */
const MAX_CANDIDATES = 1000;
const TARGETS_PER_READ = 250;
/** After so much, other jobs may have their turn. */
const FUEL_BETWEEN_PAUSES = 300_000;

/** What a link may mean. `path` is a `pathKey`, or "" for an object that came from no folder. */
export interface Candidate {
  id: string;
  name: string;
  path: string;
}

/** An object, with the size of its properties. */
export interface Sized {
  id: string;
  bytes: number;
}

interface Row extends Sized {
  key: string | number;
  name: string;
  type: string;
  created_at: number;
}

type Found = Candidate & { type: string };

/** A way to find objects: the tables, and the column that is searched. */
interface Way {
  from: RawBuilder<unknown>;
  key: RawBuilder<unknown>;
  condition?: RawBuilder<unknown>;
  /** The index has only the `startOf` the key. */
  isByStart?: boolean;
}

export function pathKey(path: string): string {
  return `/${nameKey(path).replace(NOTE_ENDING, "")}`;
}

export function pathOf(properties: string): string {
  const { path } = JSON.parse(properties) as { path?: unknown };
  return typeof path === "string" ? pathKey(path) : "";
}

/** Of several with one name: by the path from the top, by the path from the note at `from`, and else the first. */
export function bestCandidate<Each extends Candidate>(
  candidates: Each[],
  target: string,
  from = "",
): Each | undefined {
  if (candidates.length <= 1) return candidates[0];
  const key = nameKey(target);
  const relative = posix.join(posix.dirname(from || "/"), key);
  const ending = `/${key.replace(/^(\.{0,2}\/)+/, "")}`;
  const tests: ((candidate: Each) => boolean)[] = [
    ({ path }) => path === (key.startsWith(".") ? relative : ending),
    ({ path }) => path === relative,
    ({ name }) => nameKey(name) === key,
    ({ path }) => path.endsWith(ending),
  ];
  return tests.map((test) => candidates.find(test)).find(Boolean) ?? candidates[0];
}

/** For one call about the links of one space. */
export class LinkCandidates {
  private readonly store: Store;
  private readonly spaceId: string;
  private readonly paths = new Map<string, string>();
  private fuelSincePause = 0;

  constructor(store: Store, spaceId: string) {
    this.store = store;
    this.spaceId = spaceId;
  }

  /**
   * For each link in turn, the objects that have its target's name, or else those that had it. The oldest first. Paths
   * only decide among several, so a single candidate is given none. It pays for a `bestCandidate` of each.
   */
  async *of<Link extends { target: string }>(links: Link[]): AsyncGenerator<[Link, Found[]]> {
    for (let start = 0; start < links.length; start += TARGETS_PER_READ) {
      const some = links.slice(start, start + TARGETS_PER_READ);
      const rowsOf = await this.lookUp([...new Set(some.map(({ target }) => target))]);
      for (const link of some) {
        const rows = rowsOf(link.target);
        await this.pay(SCAN_PRICES.link + rows.length * SCAN_PRICES.linkCandidate);
        const paths = rows.length > 1 ? await this.pathsOf(rows) : undefined;
        yield [link, rows.map(({ id, name, type }) => ({ id, name, type, path: paths?.get(id) ?? "" }))];
      }
    }
  }

  /** By id, for these objects and maybe others. */
  async pathsOf(objects: Sized[]): Promise<ReadonlyMap<string, string>> {
    const query = this.store.db
      .selectFrom("objects")
      .select(["id", "properties"])
      .where("space_id", "=", this.spaceId);
    for (const part of partsOf(objects.filter(({ id }) => !this.paths.has(id)))) {
      const ids = part.map(({ id }) => id);
      for (const { id, properties } of await query.where("id", "in", ids).execute())
        this.paths.set(id, pathOf(properties));
    }
    return this.paths;
  }

  private async lookUp(targets: string[]): Promise<(target: string) => Row[]> {
    const keysOf = (target: string): string[] => [...new Set([nameKey(target), leafOf(target)])];
    const isId = (target: string): boolean => OBJECT_ID.test(target);
    const from = sql`objects`;
    const byId = await this.find({ from, key: sql`objects.id` }, targets.filter(isId));
    const names = targets.filter((target) => !isId(target)).flatMap(keysOf);
    const byName = await this.find(
      { from, key: sql`objects.name_key`, isByStart: isPostgres(this.store.db) },
      names,
    );
    const named = (target: string): Row[][] =>
      keysOf(target).flatMap((key) => {
        const rows = (isId(target) ? byId : byName).get(key);
        return rows ? [rows] : [];
      });

    const formerly = {
      from: sql`object_values former cross join objects`,
      key: sql`former.number`,
      condition: sql`former.field = ${formerNameField(this.spaceId)} and objects.id = former.object_id`,
    };
    const unnamed = targets.filter((target) => named(target).length === 0);
    const byFormerName = await this.find(formerly, unnamed.map(formerNameNumber));
    return (target) => {
      const rows = named(target).flat();
      if (rows.length === 0) return byFormerName.get(formerNameNumber(target)) ?? [];
      return rows
        .sort((a, b) => a.created_at - b.created_at || (a.id < b.id ? -1 : 1))
        .slice(0, MAX_CANDIDATES);
    };
  }

  /** The objects of each key, oldest first. Keys that have too many together are read in halves. */
  private async find(way: Way, wanted: Row["key"][]): Promise<Map<Row["key"], Row[]>> {
    const keys = [...new Set(wanted)];
    const found = new Map<Row["key"], Row[]>();
    if (keys.length === 0) return found;
    const paid = examined(this.store.db, "objects", SCAN_PRICES.examinedRow + SCAN_PRICES.sortedValue);
    const conditions = [paid, sql`${way.key} in (${sql.join(keys)})`, way.condition ?? sql`true`];
    if (way.isByStart)
      conditions.push(sql`${startOf(way.key)} in (${sql.join(keys.map((key) => startOf(sql`${key}`)))})`);
    // Without the `+`, the store may walk the whole space in that order.
    const rows = await scan(
      this.store,
      sql<Row>`select ${way.key} as key, objects.id, name, type, created_at, octet_length(properties) as bytes
        from ${way.from} where ${sql.join(conditions, sql` and `)}
        and objects.space_id = ${this.spaceId} and deleted = 0 and type not in (${sql.join(HIDDEN_TYPES)})
        order by +created_at, objects.id limit ${MAX_CANDIDATES}`,
    );
    if (rows.length === MAX_CANDIDATES && keys.length > 1) {
      const later = keys.splice(keys.length >> 1);
      return new Map([...(await this.find(way, keys)), ...(await this.find(way, later))]);
    }
    for (const row of rows) {
      const ofKey = found.get(row.key) ?? [];
      ofKey.push(row);
      found.set(row.key, ofKey);
    }
    return found;
  }

  private async pay(fuel: number): Promise<void> {
    this.store.work.charge(fuel);
    this.fuelSincePause += fuel;
    if (this.fuelSincePause < FUEL_BETWEEN_PAUSES) return;
    this.fuelSincePause = 0;
    await this.store.work.pause();
  }
}
