// Removes the images and the blobs that nothing uses any more.

import type { Tx } from "./schema.ts";

/** Above 0 from the commit that erases something until it has left the home's files too. */
export const UNWIPED_COUNTER = "unwiped";
/** Above 0 while the matcher may have hashes of a deleted chat's words. */
export const UNMERGED_COUNTER = "unmerged";

/** Returns its id, under which it owns blobs, if it went. */
export async function eraseImageIfUnused(tx: Tx, id: string): Promise<string[]> {
  const gone = await tx
    .deleteFrom("images")
    .where("id", "=", id)
    .where(({ not, exists, selectFrom }) =>
      not(exists(selectFrom("checkpoints").select("image_id").whereRef("image_id", "=", "images.id"))),
    )
    .returning("id")
    .execute();
  return gone.map((image) => image.id);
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
