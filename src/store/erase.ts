// Every row that belongs to a space. A test walks the tables, and fails for one that is not dealt with here.

import { type Expression, type SelectQueryBuilder, sql } from "kysely";
import { fileOwner } from "./files.ts";
import { TABLES, type Tables, type Tx } from "./schema.ts";
import type { OwnerColumn } from "./tables/declare.ts";

const IDS_PER_QUERY = 500;

/** `readers` are the names under which it has stored files. Content that another space has too stays. */
export async function eraseRows(tx: Tx, { id, name }: Tables["spaces"], readers: string[]): Promise<void> {
  const idsIn = (
    table: "chats" | "kernels" | "runs",
  ): SelectQueryBuilder<Tables, typeof table, { id: string }> =>
    tx.selectFrom(table).select("id").where("space", "=", name);
  await tx.deleteFrom("checkpoints").where("kernel_id", "in", idsIn("kernels")).execute();
  const held = await tx
    .deleteFrom("file_holders")
    .where((where) =>
      where("holder", "in", idsIn("kernels"))
        .or("holder", "in", idsIn("chats"))
        .or("holder", "like", `${id}/%`),
    )
    .returning("hash")
    .execute();
  const stored = await tx
    .deleteFrom("file_readers")
    .where("space", "in", readers)
    .returning("hash")
    .execute();
  const blobs = await tx
    .deleteFrom("blob_owners")
    .where("owner", "in", idsIn("runs"))
    .returning("hash")
    .execute();
  // Some may be from its runs that retention has removed.
  const loose = await tx.deleteFrom("loose_blobs").returning("hash").execute();

  // The rows of chats and runs go first, since they are found through those.
  await eraseOwned(tx, "chat_id", idsIn("chats"));
  await eraseOwned(tx, "run_id", idsIn("runs"));
  await eraseOwned(tx, "space_id", [id]);
  await eraseOwned(tx, "space", [name]);
  await tx.deleteFrom("counters").where("name", "=", `turns:${name}`).execute();
  await tx.deleteFrom("spaces").where("id", "=", id).execute();
  await eraseNotifications(tx, name);

  const owners = [
    ...(await eraseUnusedImages(tx)),
    ...(await eraseUnusedFiles(
      tx,
      [...held, ...stored].map(({ hash }) => hash),
    )),
  ];
  await eraseUnusedBlobs(
    tx,
    owners,
    [...blobs, ...loose].map(({ hash }) => hash),
  );
}

async function eraseOwned(
  tx: Tx,
  column: OwnerColumn,
  owners: string[] | Expression<unknown>,
): Promise<void> {
  for (const [name, { owner }] of Object.entries(TABLES)) {
    if (owner !== column) continue;
    await tx
      .deleteFrom(name as keyof Tables)
      .where(sql.ref(column), "in", owners)
      .execute();
  }
}

function* slices(ids: string[]): Generator<string[]> {
  const distinct = [...new Set(ids)];
  for (let start = 0; start < distinct.length; start += IDS_PER_QUERY)
    yield distinct.slice(start, start + IDS_PER_QUERY);
}

async function eraseNotifications(tx: Tx, space: string): Promise<void> {
  for (const { seq, body } of await tx.selectFrom("notifications").select(["seq", "body"]).execute()) {
    if (JSON.parse(body).space === space)
      await tx.deleteFrom("notifications").where("seq", "=", seq).execute();
  }
}

/**
 * Whoever's they were: an image whose checkpoint was replaced no longer says which kernel it came from.
 * This and the next return the names under which what they removed owns blobs.
 */
export async function eraseUnusedImages(tx: Tx, only?: string): Promise<string[]> {
  const gone = await tx
    .deleteFrom("images")
    .$if(only !== undefined, (query) => query.where("id", "=", only as string))
    .where(({ not, exists, selectFrom }) =>
      not(exists(selectFrom("checkpoints").select("image_id").whereRef("image_id", "=", "images.id"))),
    )
    .returning("id")
    .execute();
  return gone.map(({ id }) => id);
}

async function eraseUnusedFiles(tx: Tx, hashes: string[]): Promise<string[]> {
  const owners: string[] = [];
  for (const some of slices(hashes)) {
    let unused = tx.deleteFrom("files").where("hash", "in", some);
    for (const table of ["file_holders", "file_readers"] as const)
      unused = unused.where("hash", "not in", tx.selectFrom(table).select("hash").where("hash", "in", some));
    owners.push(...(await unused.returning("hash").execute()).map(({ hash }) => fileOwner(hash)));
  }
  return owners;
}

async function eraseUnusedBlobs(tx: Tx, owners: string[], released: string[]): Promise<void> {
  for (const some of slices(owners)) {
    const rows = await tx.deleteFrom("blob_owners").where("owner", "in", some).returning("hash").execute();
    for (const { hash } of rows) released.push(hash);
  }
  for (const some of slices(released)) await eraseUnownedBlobs(tx, some);
}

/** The owners let go of their blobs. Removing those takes longer, and is left for later writes. */
export async function releaseBlobs(tx: Tx, owners: string[]): Promise<void> {
  if (owners.length === 0) return;
  await tx
    .insertInto("loose_blobs")
    .columns(["hash"])
    .expression(tx.selectFrom("blob_owners").select("hash").where("owner", "in", owners))
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  await tx.deleteFrom("blob_owners").where("owner", "in", owners).execute();
}

/** It needs the store to itself, since another write may be about to own one. Returns their size in bytes. */
export async function eraseUnownedBlobs(tx: Tx, hashes: string[]): Promise<number> {
  const gone = await tx
    .deleteFrom("blobs")
    .where("hash", "in", hashes)
    .where(({ not, exists, selectFrom }) =>
      not(exists(selectFrom("blob_owners").select("owner").whereRef("blob_owners.hash", "=", "blobs.hash"))),
    )
    .returning(({ fn }) => fn<number>("length", ["data"]).as("bytes"))
    .execute();
  return gone.reduce((sum, { bytes }) => sum + bytes, 0);
}
