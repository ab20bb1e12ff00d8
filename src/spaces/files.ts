// Which files a working space may read. Knowing a file's hash is not enough.

import type { FileReference } from "../base/file-reference.ts";
import { unknownFile } from "../store/files.ts";
import type { Db } from "../store/schema.ts";
import { reachableSpaces } from "./access.ts";
import type { Draft } from "./draft.ts";

/** Like `requireFile`, for a file that the draft attaches. It commits only if the file is still stored then. */
export async function requireFileFor(
  draft: Draft,
  working: string,
  file: Pick<FileReference, "hash" | "name">,
): Promise<void> {
  await requireFile(draft.db, working, file);
  const stored = draft.db.selectFrom("files").select("hash").where("hash", "=", file.hash);
  if (!(await stored.executeTakeFirst())) throw unknownFile(file.name);
  draft.needFiles([file.hash]);
}

/** Another working space's file is answered as one that does not exist. */
export async function requireFile(
  db: Db,
  working: string,
  { hash, name }: Pick<FileReference, "hash" | "name">,
): Promise<void> {
  const readers = db.selectFrom("file_readers").select("hash").where("hash", "=", hash);
  if (await readers.where("space", "=", working).executeTakeFirst()) return;
  // A file that came by a deploy or from another replica has only its objects, which hold it as "SPACE/OBJECT".
  const holders = db.selectFrom("file_holders").select("hash").where("hash", "=", hash).limit(1);
  for (const { id } of await reachableSpaces(db, working)) {
    if (await holders.where("holder", "like", `${id}/%`).executeTakeFirst()) return;
  }
  throw unknownFile(name);
}
