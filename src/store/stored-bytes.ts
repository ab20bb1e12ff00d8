// Measures what a working space or an agent has stored. One sum over all of it would hold SQLite's connection for
// as long as the data is large, so the rows are walked in pages.

import { sql } from "kysely";
import { fileOwner } from "./files.ts";
import { bytesIn } from "./portions.ts";
import type { Db, Tables } from "./schema.ts";
import type { Store } from "./store.ts";
import type { Account } from "./usage.ts";

const ROWS_PER_PAGE = 500;

/** The rows of a table that belong to something. An index leads from `owner` to them. */
interface Owned {
  table: keyof Tables;
  owner: string;
  /** No two rows of one owner have the same. */
  key: string;
  /** What is wanted of each row. Absent: `key`. */
  id?: string;
  /** The columns whose bytes count. */
  content?: string[];
}

interface Row {
  owner: string;
  key: string | number;
  id: string;
  bytes: number;
}

const RUNS: Owned = {
  table: "runs",
  owner: "kernel_id",
  key: "ordinal",
  id: "id",
  content: ["plan", "result"],
};
const RECORDS: Owned = { table: "records", owner: "run_id", key: "seq", content: ["body", "deflated"] };
const UNDO_LOG: Owned = { table: "undo_log", owner: "run_id", key: "seq", content: ["change"] };
const MESSAGES: Owned = { table: "messages", owner: "chat_id", key: "seq", content: ["body"] };
const UPDATES: Owned = { table: "object_updates", owner: "space_id", key: "seq", content: ["data"] };
const BLOBS: Owned = { table: "blob_owners", owner: "owner", key: "hash" };
const HELD_FILES: Owned = { table: "file_holders", owner: "holder", key: "hash" };

/** The content of its chats, traces, kernels and files, and a space's objects. Indexes are not counted. */
export async function storedBytes(store: Store, { kind, name }: Account): Promise<number> {
  const tally = new Tally(store);
  // These indexes have the owner alone, so on SQLite only the order of the row ids is at hand.
  const named = (table: Owned["table"], id: string): Owned => ({
    table,
    owner: kind,
    key: store.cluster ? id : "rowid",
    id,
  });
  const addFiles = (hashes: string[]): Promise<void> => tally.addBlobsOf(hashes.map(fileOwner));

  await tally.add(named("kernels", "id"), [name], async (kernels) => {
    await tally.add(RUNS, kernels, async (runs) => {
      await tally.add(RECORDS, runs);
      await tally.add(UNDO_LOG, runs);
      await tally.addBlobsOf(runs);
    });
    await tally.addBlobsOf(await imagesOf(store.db, kernels));
    if (kind === "agent") await tally.add(HELD_FILES, kernels, addFiles);
  });
  await tally.add(named("chats", "id"), [name], async (chats) => {
    await tally.add(MESSAGES, chats);
    if (kind === "agent") await tally.add(HELD_FILES, chats, addFiles);
  });
  if (kind === "space") {
    await tally.add(named("file_readers", "hash"), [name], addFiles);
    await tally.add(UPDATES, await spacesOf(store.db, name));
  }
  return tally.bytes;
}

class Tally {
  bytes = 0;
  private readonly store: Store;
  /** A blob counts once, however many own it. */
  private readonly blobs = new Set<string>();

  constructor(store: Store) {
    this.store = store;
  }

  /** Counts the rows of `owners`, and gives `onPage` their ids. */
  async add(owned: Owned, owners: string[], onPage?: (ids: string[]) => Promise<void>): Promise<void> {
    const count = async (rows: Row[]): Promise<void> => {
      for (const { bytes } of rows) this.bytes += bytes;
      if (rows.length > 0) await onPage?.(rows.map(({ id }) => id));
    };
    for (let left = owners; left.length > 0; ) {
      const asked = left.slice(0, ROWS_PER_PAGE);
      const rows = await this.page(owned, asked);
      await count(rows);
      // A full page ends inside one owner's rows, and may not have come to the other owners.
      for (let last = rows[ROWS_PER_PAGE - 1]; last; ) {
        const more = await this.page(owned, [last.owner], last.key);
        await count(more);
        last = more[ROWS_PER_PAGE - 1];
      }
      const done = new Set(rows.length < ROWS_PER_PAGE ? asked : rows.map(({ owner }) => owner));
      left = left.filter((owner) => !done.has(owner));
    }
  }

  addBlobsOf(owners: string[]): Promise<void> {
    return this.add(BLOBS, owners, async (hashes) => {
      const unseen = hashes.filter((hash) => !this.blobs.has(hash));
      if (unseen.length === 0) return;
      for (const hash of unseen) this.blobs.add(hash);
      const sizes = this.store.db.selectFrom("blobs").select(bytesIn("data").as("bytes"));
      for (const { bytes } of await sizes.where("hash", "in", unseen).execute()) this.bytes += bytes;
    });
  }

  private async page(owned: Owned, owners: string[], after?: Row["key"]): Promise<Row[]> {
    const [owner, key] = [sql.ref(owned.owner), sql.ref(owned.key)];
    const bytes = sql.join([sql`0`, ...(owned.content ?? []).map(bytesIn)], sql` + `);
    const query = sql<Row>`
      select ${owner} as owner, ${key} as key, ${sql.ref(owned.id ?? owned.key)} as id, ${bytes} as bytes
      from ${sql.table(owned.table)}
      where ${owner} in (${sql.join(owners)}) ${after === undefined ? sql`` : sql`and ${key} > ${after}`}
      order by ${owner}, ${key} limit ${sql.lit(ROWS_PER_PAGE)}`;
    await this.store.work.pause();
    return (await query.execute(this.store.db)).rows;
  }
}

async function imagesOf(db: Db, kernels: string[]): Promise<string[]> {
  const own = db.selectFrom("checkpoints").select("image_id").where("is_boot", "=", 0);
  return (await own.where("kernel_id", "in", kernels).execute()).map(({ image_id }) => image_id);
}

/** A data space is named `owner/name`, and "0" follows "/". */
async function spacesOf(db: Db, working: string): Promise<string[]> {
  const rows = await db
    .selectFrom("spaces")
    .select("id")
    .where((where) =>
      where("name", "=", working).or(where("name", ">", `${working}/`).and("name", "<", `${working}0`)),
    )
    .execute();
  return rows.map(({ id }) => id);
}
