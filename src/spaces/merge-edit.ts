// Saves an editor's change to a body. The texts alone cannot tell a save that is sent again from a new one, so
// each leaves a receipt.

import { sha256 } from "../base/ids.ts";
import { defineTask } from "../work/task.ts";
import { type Merged, mergeTask } from "./text-merge.ts";
import type { Writer } from "./writer.ts";

/** For each object. */
const MAX_RECEIPTS = 200;
const QUICK_CHARS = 200_000;

interface TextEdit {
  base: string;
  markdown: string;
  /** The sender's name for this save, the same each time that it is sent. */
  key?: string;
}

export const digestTask = defineTask<TextEdit, string>({
  file: "spaces/merge-edit",
  name: "digestTask",
  isQuick: ({ base, markdown }) => base.length + markdown.length <= QUICK_CHARS,
  run: ({ base, markdown, key }) => sha256(JSON.stringify([base, markdown, key])),
});

export async function mergeEdit(writer: Writer, id: string, edit: TextEdit): Promise<Merged> {
  const { draft } = writer;
  await writer.get(id);
  const stored = await draft.markdown(id);
  const ofObject = { space_id: draft.space.id, object_id: id };
  await draft.work.pause();
  const digest = await draft.work.run(digestTask, edit);
  const receipts = draft.db.selectFrom("merge_receipts").where((where) => where.and(ofObject));
  const receipt = await receipts.selectAll().where("digest", "=", digest).executeTakeFirst();
  // With no key, the same edit may be meant anew once the object has changed.
  if (receipt && (edit.key !== undefined || receipt.object_seq === (await draft.stored(id))?.seq))
    return { markdown: stored, conflicts: receipt.conflicts };

  // A key with no receipt is a new save.
  const mayRepeat = edit.key === undefined;
  const merged = await draft.work.run(mergeTask, {
    base: edit.base,
    stored,
    edited: edit.markdown,
    mayRepeat,
  });
  await writer.apply({ op: "update", id, markdown: merged.markdown });
  const latest = receipts
    .select("digest")
    .orderBy("object_seq", "desc")
    .limit(MAX_RECEIPTS - 1);
  draft.onCommit(async (tx, seqOf) => {
    await tx
      .deleteFrom("merge_receipts")
      .where((where) => where.and(ofObject))
      .where((where) => where("digest", "=", digest).or("digest", "not in", latest))
      .execute();
    await tx
      .insertInto("merge_receipts")
      .values({ ...ofObject, digest, object_seq: seqOf(id), conflicts: merged.conflicts })
      .execute();
  });
  return merged;
}
