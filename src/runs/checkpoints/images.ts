import { createHash } from "node:crypto";
import { sha256 } from "../../base/ids.ts";
import type { BuiltEngine } from "../../kernel/engine.ts";
import { type Chunked, chunk, putBlobs, readChunks, stageBlobs } from "../../store/blobs.ts";
import { prepared } from "../../store/prepared.ts";
import type { Db, Tables, Tx } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import type { Work } from "../../work/work.ts";

const CHUNK_BYTES = 128 * 1024;

interface PreparedImage extends Chunked {
  id: string;
  engine: string;
}

/** Two engines can make the same bytes, and still burn other fuel on them. */
export function imageId(engineTag: string, imageHash: string): string {
  return sha256(`${engineTag} ${imageHash}`);
}

/** Hashes and compresses an image, which takes too long to do inside a transaction. */
async function prepareImage(engine: string, image: Uint8Array, work?: Work): Promise<PreparedImage> {
  const hash = createHash("sha256");
  for (let start = 0; start < image.length; start += CHUNK_BYTES) {
    await work?.pause();
    hash.update(image.subarray(start, start + CHUNK_BYTES));
  }
  return { id: imageId(engine, hash.digest("hex")), engine, ...(await chunk(image, CHUNK_BYTES, work)) };
}

/** Does all the slow work, in the slices of the store's job, so that `putImage` is quick. */
export async function stageImage(store: Store, engine: string, image: Uint8Array): Promise<PreparedImage> {
  const prepared = await prepareImage(engine, image, store.work);
  await stageBlobs(store, prepared.blobs);
  return prepared;
}

/** To within a chunk. */
export function imageBytesOf(chunks: string): number {
  return (JSON.parse(chunks) as string[]).length * CHUNK_BYTES;
}

const selectImage = prepared((db, { id }: { id: string }) =>
  db.selectFrom("images").select("id").where("id", "=", id),
);

async function hasImage(db: Db, id: string): Promise<boolean> {
  return (await selectImage(db, { id })).rows.length > 0;
}

export async function putImage(tx: Tx, { id, engine, hashes, blobs }: PreparedImage): Promise<void> {
  if (await hasImage(tx, id)) return;
  await putBlobs(tx, id, blobs);
  await tx
    .insertInto("images")
    .values({ id, engine, chunks: JSON.stringify(hashes) })
    .execute();
}

export async function readImage(db: Db, chunks: string): Promise<Uint8Array> {
  return readChunks(db, JSON.parse(chunks) as string[]);
}

export const putCheckpoint = prepared((tx, checkpoint: Tables["checkpoints"]) => {
  const { kernel_id: _kernel, ordinal: _ordinal, ...content } = checkpoint;
  return tx
    .insertInto("checkpoints")
    .values(checkpoint)
    .onConflict((conflict) => conflict.columns(["kernel_id", "ordinal"]).doUpdateSet(content));
});

/** Marks a kernel as empty after the run with this ordinal. The boot image is stored, as its prelude will change. */
export async function putBootCheckpoint(
  tx: Tx,
  engine: BuiltEngine,
  kernelId: string,
  ordinal: number,
): Promise<void> {
  if (!(await hasImage(tx, engine.bootId)))
    await putImage(tx, await prepareImage(engine.tag, engine.bootImage));
  await putCheckpoint(tx, {
    kernel_id: kernelId,
    ordinal,
    image_id: engine.bootId,
    is_boot: 1,
    progress: null,
  });
}
