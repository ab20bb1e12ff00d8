// Links are resolved as they are read, so one may be written before its target exists.

import { posix } from "node:path";
import type { Db } from "../store/schema.ts";
import { formerNamesOf, idsFormerlyNamed } from "./former-names.ts";
import { leafOf, NOTE_ENDING, nameKey, OBJECT_ID } from "./link-targets.ts";
import { HIDDEN_TYPES, MEMORY_TYPE } from "./objects.ts";
import type { ObjectRow } from "./read.ts";

const MAX_LINKS = 1000;

export interface Link {
  /** `null`: nothing has that name or id, or it is deleted. */
  id: string | null;
  name: string;
  type: string | null;
  /** The property that holds the link, or "markdown". */
  via: string;
}

/** What a link may mean. `path` is a `pathKey`, or "" for an object that came from no folder. */
export interface Candidate {
  id: string;
  name: string;
  path: string;
}

export function pathKey(path: string): string {
  return `/${nameKey(path).replace(NOTE_ENDING, "")}`;
}

export async function linksFrom(db: Db, source: ObjectRow): Promise<Link[]> {
  const rows = await db
    .selectFrom("object_links")
    .select(["via", "target"])
    .where("object_id", "=", source.id)
    .where("space_id", "=", source.space_id)
    .orderBy("via")
    .orderBy("target")
    .execute();
  const from = pathOf(source.properties);
  const links = new Map<string, Link>();
  for (const { via, target } of rows) {
    const found = bestCandidate(await candidatesFor(db, source.space_id, target), target, from);
    const { id = null, name = target, type = null } = found ?? {};
    links.set(`${via} ${id ?? nameKey(target)}`, { id, name, type, via: via || "markdown" });
  }
  return [...links.values()];
}

/** At most `MAX_LINKS`, the newest first. `onCut` hears if there are more. */
export async function linksTo(db: Db, object: ObjectRow, onCut?: () => void): Promise<Link[]> {
  const rows = await db
    .selectFrom("object_links as link")
    .crossJoin("objects")
    .select(["objects.id", "name", "type", "properties", "via", "target"])
    .where("link.space_id", "=", object.space_id)
    .where("leaf", "in", [object.id, leafOf(object.name), ...(await formerNamesOf(db, object))])
    .whereRef("objects.space_id", "=", "link.space_id")
    .whereRef("objects.id", "=", "link.object_id")
    .where("deleted", "=", 0)
    .where("type", "!=", MEMORY_TYPE)
    .orderBy("created_at", "desc")
    .orderBy("objects.id", "desc")
    .limit(MAX_LINKS + 1)
    .execute();
  if (rows.splice(MAX_LINKS).length > 0) onCut?.();
  const known = new Map<string, Candidate[]>();
  const links = new Map<string, Link>();
  for (const { target, via, properties, ...source } of rows) {
    const candidates = known.get(target) ?? (await candidatesFor(db, object.space_id, target));
    known.set(target, candidates);
    if (bestCandidate(candidates, target, pathOf(properties))?.id !== object.id) continue;
    links.set(`${via} ${source.id}`, { ...source, via: via || "markdown" });
  }
  return [...links.values()];
}

/** What an object's former names are to be once it is called `name`. `undefined`: as they are. */
export async function formerNamesAfter(
  db: Db,
  object: ObjectRow,
  name: string,
): Promise<string[] | undefined> {
  const leaf = leafOf(object.name);
  if (leaf === leafOf(name)) return undefined;
  const links = db.selectFrom("object_links").select("leaf").where("space_id", "=", object.space_id);
  if (!(await links.where("leaf", "=", leaf).limit(1).executeTakeFirst())) return undefined;
  return [...new Set([...(await formerNamesOf(db, object)), leaf])];
}

/** The objects that have that name, or else those that had it. The oldest first. */
export async function candidatesFor(
  db: Db,
  spaceId: string,
  target: string,
): Promise<(Candidate & { type: string })[]> {
  const visible = db
    .selectFrom("objects")
    .select(["id", "name", "type", "properties", "created_at"])
    .where("space_id", "=", spaceId)
    .where("deleted", "=", 0)
    .where("type", "not in", HIDDEN_TYPES)
    .limit(MAX_LINKS);
  const column = OBJECT_ID.test(target) ? "id" : "name_key";
  const named = await visible.where(column, "in", [nameKey(target), leafOf(target)]).execute();
  const renamed = named.length > 0 ? [] : await idsFormerlyNamed(db, spaceId, target);
  const rows = renamed.length > 0 ? await visible.where("id", "in", renamed).execute() : named;
  return rows
    .sort((a, b) => a.created_at - b.created_at || (a.id < b.id ? -1 : 1))
    .map(({ id, name, type, properties }) => ({ id, name, type, path: pathOf(properties) }));
}

/** Of several with one name: by the path from the top, by the path from the note at `from`, and else the first. */
export function bestCandidate<Found extends Candidate>(
  candidates: Found[],
  target: string,
  from = "",
): Found | undefined {
  const key = nameKey(target);
  const relative = posix.join(posix.dirname(from || "/"), key);
  const ending = `/${key.replace(/^(\.{0,2}\/)+/, "")}`;
  const tests: ((candidate: Found) => boolean)[] = [
    ({ path }) => path === (key.startsWith(".") ? relative : ending),
    ({ path }) => path === relative,
    ({ name }) => nameKey(name) === key,
    ({ path }) => path.endsWith(ending),
  ];
  return tests.map((test) => candidates.find(test)).find(Boolean) ?? candidates[0];
}

function pathOf(properties: string): string {
  const { path } = JSON.parse(properties) as { path?: unknown };
  return typeof path === "string" ? pathKey(path) : "";
}
