import { readFile } from "node:fs/promises";
import { AnyrtError, messageOf } from "../base/errors.ts";
import { sha256 } from "../base/ids.ts";
import { ensureSpace, findSpace } from "../spaces/spaces.ts";
import type { Store } from "../store/store.ts";
import { type Entry, SHIPPED_OVERLAY, WORKING_SPACE } from "./entries.ts";

/** Gives a home its working space, and the shipped overlay as `file` has it. */
export async function installShipped(store: Store, file: URL | string): Promise<void> {
  const bytes = await readFile(file).catch((error: unknown) => {
    const message = `The shipped overlay cannot be read: ${messageOf(error)}. Install or build anyrt again.`;
    throw new AnyrtError("broken_install", message, { cause: error });
  });
  const hash = sha256(bytes);
  if ((await findSpace(store.db, SHIPPED_OVERLAY))?.shipped_hash === hash) return;

  const entries = JSON.parse(bytes.toString()) as Entry[];
  const { publish } = await import("./publish.ts");
  // If another process got here first, this finds everything unchanged.
  await store.write(async (tx) => {
    await ensureSpace(tx, WORKING_SPACE, "working");
    const { id } = await ensureSpace(tx, SHIPPED_OVERLAY, "overlay");
    await publish(tx, id, entries);
    await tx.updateTable("spaces").set({ shipped_hash: hash }).where("id", "=", id).execute();
  });
}
