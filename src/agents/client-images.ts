// The images among the `attachments` of a client or connector tool's result reach the model, although the cell did not `show` them.

import { z } from "zod";
import { decode } from "../base/codec.ts";
import { FileReference, MAX_MEDIA_BYTES } from "../base/file-reference.ts";
import type { EffectContext } from "../effects/effect.ts";
import { HostFiles } from "../effects/files/host-files.ts";
import { imageTypeOf } from "../effects/files/media.ts";
import type { Answer } from "../runs/trace/journal.ts";
import type { Db } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { putNote, readNote } from "./notes.ts";
import { readScope } from "./scope.ts";

/** The latest count, since a later screenshot outdates an earlier one. */
const MAX_IMAGES = 10;

const resultSchema = z.object({ attachments: z.array(z.unknown()) });

/** For a result that comes without an interrupt. */
export async function noteImages(
  store: Store,
  context: EffectContext,
  attachments: FileReference[],
): Promise<void> {
  const { space, runId } = context;
  const { chat: name } = readScope(context);
  const images = attachments.filter(({ type }) => type.startsWith("image/"));
  if (name === undefined || images.length === 0) return;
  await store.write(
    async (tx) => {
      const all = [...(await notedImages(tx, context, runId)), ...images];
      await putNote(tx, { space, name }, "images", runId, all.slice(-MAX_IMAGES));
    },
    [`space ${space}`],
  );
}

async function notedImages(
  db: Db,
  run: Pick<EffectContext, "space" | "scope">,
  cellRunId: string,
): Promise<FileReference[]> {
  const chat = { space: run.space, name: readScope(run).chat ?? "" };
  return ((await readNote(db, chat, "images", cellRunId)) ?? []) as FileReference[];
}

export async function attachedImages(
  { space, rootId, scope, store }: EffectContext,
  cellRunId: string,
): Promise<FileReference[]> {
  const { db } = store;
  const rows = await db
    .selectFrom("waits")
    .select("answer")
    .where("root_id", "=", rootId)
    .where("run_id", "=", cellRunId)
    .where("kind", "=", "client")
    .where("answer", "like", "%attachments%")
    .orderBy("effect")
    .execute();
  const attached = rows.flatMap(({ answer }) => {
    const { value } = JSON.parse(answer as string) as Answer;
    return resultSchema.safeParse(decode(value)).data?.attachments ?? [];
  });
  const claimed = [...attached, ...(await notedImages(db, { space, scope }, cellRunId))]
    .filter((item) => item instanceof FileReference)
    .filter(({ type, size }) => type.startsWith("image/") && size <= MAX_MEDIA_BYTES);
  const images: FileReference[] = [];
  for (const file of claimed.slice(-MAX_IMAGES)) {
    // A client can name a file that its working space does not have.
    const type = await new HostFiles(store).read(space, file).then(imageTypeOf, () => undefined);
    if (type) images.push(new FileReference({ ...file, type }));
  }
  return images;
}
