// Saves an editor's change to a body. The texts alone cannot tell a save that is sent again from a new one, so
// each leaves a receipt.

import { sha256 } from "../base/ids.ts";
import type { Tx } from "../store/schema.ts";
import { getRow } from "./read.ts";
import { type Merged, mergeTexts } from "./text-merge.ts";
import type { Writer } from "./writer.ts";

/** For each object. */
const MAX_RECEIPTS = 200;

export interface TextEdit {
  base: string;
  markdown: string;
  /** The sender's name for this save, the same each time that it is sent. */
  key?: string;
}

export async function mergeEdit(
  tx: Tx,
  writer: Writer,
  { spaceId, id }: { spaceId: string; id: string },
  edit: TextEdit,
): Promise<Merged> {
  const stored = await getRow(tx, spaceId, id);
  const ofObject = { space_id: spaceId, object_id: id };
  const digest = sha256(JSON.stringify([edit.base, edit.markdown, edit.key]));
  const receipts = tx.selectFrom("merge_receipts").where((where) => where.and(ofObject));
  const receipt = await receipts.selectAll().where("digest", "=", digest).executeTakeFirst();
  // With no key, the same edit may be meant anew once the object has changed.
  if (receipt && (edit.key !== undefined || receipt.object_seq === stored.seq))
    return { markdown: stored.markdown, conflicts: receipt.conflicts };

  // A key with no receipt is a new save.
  const mayRepeat = edit.key === undefined;
  const { markdown, conflicts } = mergeTexts(edit.base, stored.markdown, edit.markdown, mayRepeat);
  await writer.apply({ op: "update", id, markdown });
  const outcome = { object_seq: (await getRow(tx, spaceId, id)).seq, conflicts };
  const latest = receipts
    .select("digest")
    .orderBy("object_seq", "desc")
    .limit(MAX_RECEIPTS - 1);
  await tx
    .deleteFrom("merge_receipts")
    .where((where) => where.and(ofObject))
    .where((where) => where("digest", "=", digest).or("digest", "not in", latest))
    .execute();
  await tx
    .insertInto("merge_receipts")
    .values({ ...ofObject, digest, ...outcome })
    .execute();
  return { markdown, conflicts };
}
