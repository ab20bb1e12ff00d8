// The stored releases of a space. What makes and applies them is in `releases/`, since that needs the agents too.

import { AnyrtError } from "../base/errors.ts";
import { sha256 } from "../base/ids.ts";
import { choices, shown } from "../base/strict.ts";
import type { NamedObject } from "../spaces/objects.ts";
import { spaceId } from "../spaces/spaces.ts";
import { readCounter } from "../store/counters.ts";
import type { Db, Tables, Tx } from "../store/schema.ts";
import { CATALOG_COUNTER, type SkillValue } from "./entries.ts";

/** Of the releases that were live, so many keep their content. */
export const KEPT_RELEASES = 100;

export type ReleaseRow = Tables["releases"];

export interface ReleaseName {
  target: string;
  number: number;
}

/** A thing of a release, without its value. */
export type Listing = Omit<NamedObject, "value"> & { hash: string };

/** What takes the place of a space's content for the runs that try it. */
export interface Trial extends ReleaseName {
  content: NamedObject[];
  /** What the live release has. */
  replaced: Listing[];
}

export function keyOf({ type, name }: Omit<NamedObject, "value">): string {
  return `${type} ${name}`;
}

export function listingsOf(content: NamedObject[]): Listing[] {
  const listings = content.map(({ type, name, value }) => ({ type, name, hash: sha256(value) }));
  return listings.sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
}

export function listedIn(release: ReleaseRow | undefined): Listing[] {
  return JSON.parse(release?.content ?? "[]") as Listing[];
}

export function filesOf({ type, value }: NamedObject): SkillValue["files"] {
  return type === "agent_skill" ? (JSON.parse(value) as SkillValue).files : [];
}

/** Those that are or were live, newest first. */
export function liveReleases(db: Db, target: string, limit: number): Promise<ReleaseRow[]> {
  const query = db.selectFrom("releases").selectAll().where("space_id", "=", spaceId(target));
  return query.where("catalog", "is not", null).orderBy("number", "desc").limit(limit).execute();
}

export async function liveRelease(db: Db, target: string): Promise<ReleaseRow | undefined> {
  return (await liveReleases(db, target, 1))[0];
}

export function findStaged(db: Db, target: string): Promise<ReleaseRow | undefined> {
  const query = db.selectFrom("releases").selectAll().where("space_id", "=", spaceId(target));
  return query.where("is_staged", "=", 1).executeTakeFirst();
}

export async function getStaged(db: Db, target: string): Promise<ReleaseRow> {
  const staged = await findStaged(db, target);
  if (staged) return staged;
  await requireReleases(db, target);
  const fix = `"anyrt deploy --source DIR --target ${target} --stage" stages one.`;
  throw new AnyrtError("release_not_found", `"${target}" has no staged release. ${fix}`);
}

export async function getRelease(db: Db, { target, number }: ReleaseName): Promise<ReleaseRow> {
  const query = db.selectFrom("releases").selectAll().where("space_id", "=", spaceId(target));
  const release = await query.where("number", "=", number).executeTakeFirst();
  if (release) return release;
  await requireReleases(db, target);
  const message = `"${target}" has no release ${number}. "anyrt releases --target ${target}" lists them.`;
  throw new AnyrtError("release_not_found", message);
}

/** The names of the spaces that have releases. */
export async function releasedSpaces(db: Db): Promise<string[]> {
  const ids = db.selectFrom("releases").select("space_id");
  const rows = await db
    .selectFrom("spaces")
    .select("name")
    .where("id", "in", ids)
    .orderBy("position")
    .execute();
  return rows.map(({ name }) => name);
}

export async function requireReleases(db: Db, target: string): Promise<void> {
  const names = await releasedSpaces(db);
  if (names.includes(target)) return;
  const others = names.length > 0 ? `These have: ${choices(target, names)}.` : "A deploy makes one.";
  throw new AnyrtError("release_not_found", `${shown(target)} has no releases. ${others}`);
}

export async function contentOf(db: Db, release: ReleaseRow): Promise<NamedObject[]> {
  const gone = (): AnyrtError =>
    new AnyrtError(
      "release_not_found",
      `Only the last ${KEPT_RELEASES} releases are kept, and ${release.number} is older. Deploy its source again.`,
    );
  if (release.content === null) throw gone();
  const values = db.selectFrom("release_values").select("value").where("space_id", "=", release.space_id);
  const content: NamedObject[] = [];
  for (const { type, name, hash } of listedIn(release)) {
    const row = await values.where("hash", "=", hash).executeTakeFirst();
    if (!row) throw gone();
    content.push({ type, name, value: row.value });
  }
  return content;
}

export async function trialOf(db: Db, name: ReleaseName): Promise<Trial> {
  const content = await contentOf(db, await getRelease(db, name));
  return { ...name, content, replaced: listedIn(await liveRelease(db, name.target)) };
}

/** One that is not staged is live from now on, so its content must have been written. Returns its number. */
export async function recordRelease(
  tx: Tx,
  target: string,
  content: NamedObject[],
  { kind, origin, isStaged = false }: { kind: ReleaseRow["kind"]; origin?: number; isStaged?: boolean },
): Promise<number> {
  const space_id = spaceId(target);
  const latest = tx.selectFrom("releases").select("number").where("space_id", "=", space_id);
  const number = ((await latest.orderBy("number", "desc").limit(1).executeTakeFirst())?.number ?? 0) + 1;
  for (const object of content) await keepValue(tx, space_id, object, number);
  const catalog = isStaged ? null : await readCounter(tx, CATALOG_COUNTER);
  await tx
    .insertInto("releases")
    .values({
      ...{ space_id, number, kind, origin, catalog, is_staged: Number(isStaged) },
      ...{ content: JSON.stringify(listingsOf(content)), created_at: Date.now() },
    })
    .execute();
  await forgetOld(tx, target);
  return number;
}

export async function unstage(tx: Tx, target: string): Promise<void> {
  const staged = tx
    .updateTable("releases")
    .where("space_id", "=", spaceId(target))
    .where("is_staged", "=", 1);
  await staged.set({ is_staged: 0 }).execute();
}

/** It has the form of an object's, so the file goes with the space. */
function holderOf(space_id: string, hash: string): string {
  return `${space_id}/release:${hash}`;
}

async function keepValue(tx: Tx, space_id: string, object: NamedObject, last_release: number): Promise<void> {
  const hash = sha256(object.value);
  const known = tx.updateTable("release_values").where((where) => where.and({ space_id, hash }));
  if (await known.set({ last_release }).returning("hash").executeTakeFirst()) return;
  await tx
    .insertInto("release_values")
    .values({ space_id, hash, value: object.value, last_release })
    .execute();
  for (const file of new Set(filesOf(object).map((each) => each.hash)))
    await tx
      .insertInto("file_holders")
      .values({ holder: holderOf(space_id, hash), hash: file })
      .execute();
}

async function forgetOld(tx: Tx, target: string): Promise<void> {
  const space_id = spaceId(target);
  const live = tx.selectFrom("releases").select("number").where("space_id", "=", space_id);
  const newest = live.where("catalog", "is not", null).orderBy("number", "desc");
  const oldest = await newest
    .offset(KEPT_RELEASES - 1)
    .limit(1)
    .executeTakeFirst();
  if (!oldest) return;
  await tx
    .updateTable("releases")
    .set({ content: null, is_staged: 0 })
    .where("space_id", "=", space_id)
    .where("number", "<", oldest.number)
    .where("content", "is not", null)
    .execute();
  const unused = tx.deleteFrom("release_values").where("space_id", "=", space_id);
  for (const { hash } of await unused.where("last_release", "<", oldest.number).returning("hash").execute())
    await tx.deleteFrom("file_holders").where("holder", "=", holderOf(space_id, hash)).execute();
}

/** Ends the catalog's version for the runs that try a release. */
export function versionSuffix({ target, number }: ReleaseName): string {
  return `+${target}+${number}`;
}

/** What these versions of the catalog stood for, in the overlays and in one working space. */
export async function releasesAt(
  db: Db,
  working: string,
  versions: string[],
): Promise<(ReleaseName & { isStaged?: true })[]> {
  const found = new Map<string, ReleaseName & { isStaged?: true }>();
  for (const version of new Set(versions)) {
    const [start = "", tried, number] = version.split("+");
    const live = await db
      .selectFrom("releases")
      .innerJoin("spaces", "spaces.id", "releases.space_id")
      .select(({ fn }) => ["spaces.name as target", fn.max("releases.number").as("number")])
      .where("releases.catalog", "<=", Number.parseInt(start, 10) || 0)
      .where((where) => where("spaces.role", "=", "overlay").or("spaces.name", "=", working))
      .groupBy(["spaces.name", "spaces.position"])
      .orderBy("spaces.position")
      .execute();
    const staged = tried ? [{ target: tried, number: Number(number), isStaged: true as const }] : [];
    for (const release of [...live.filter(({ target }) => target !== tried), ...staged])
      found.set(versionSuffix(release), release);
  }
  return [...found.values()];
}
