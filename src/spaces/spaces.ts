import { AnyrtError } from "../base/errors.ts";
import { derivedId } from "../base/ids.ts";
import type { Db, Tables, Tx } from "../store/schema.ts";

export type Space = Tables["spaces"];

export function spaceId(name: string): string {
  return derivedId("space", name);
}

/** The working space that it belongs to, or else its own name. */
export function ownerOf({ name }: Pick<Space, "name">): string {
  return name.split("/", 1)[0] as string;
}

export function findSpace(db: Db, name: string): Promise<Space | undefined> {
  return db.selectFrom("spaces").selectAll().where("name", "=", name).executeTakeFirst();
}

export async function getSpace(db: Db, id: string): Promise<Space> {
  const space = await db.selectFrom("spaces").selectAll().where("id", "=", id).executeTakeFirst();
  if (space) return space;
  throw new AnyrtError("space_not_found", "The space was removed meanwhile, so nothing more was written.");
}

/** Those named in `order` first, then the rest as they were created. */
export async function listOverlays(db: Db, order: readonly string[]): Promise<Space[]> {
  const overlays = await db
    .selectFrom("spaces")
    .selectAll()
    .where("role", "=", "overlay")
    .orderBy("position")
    .execute();
  const rank = ({ name }: Space): number => (order.includes(name) ? order.indexOf(name) : order.length);
  return overlays.sort((a, b) => rank(a) - rank(b));
}

/** A space that exists keeps its role. */
export async function ensureSpace(tx: Tx, name: string, role: Space["role"]): Promise<Space> {
  const existing = await findSpace(tx, name);
  if (existing) return existing;
  const last = await tx
    .selectFrom("spaces")
    .select(({ fn }) => fn.max<number | null>("position").as("position"))
    .executeTakeFirstOrThrow();
  const space: Space = {
    id: spaceId(name),
    name,
    role,
    position: (last.position ?? 0) + 1,
    shipped_hash: null,
    created_at: Date.now(),
  };
  await tx.insertInto("spaces").values(space).execute();
  return space;
}
