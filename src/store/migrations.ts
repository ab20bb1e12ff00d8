import { sql } from "kysely";
import { AnyrtError } from "../base/errors.ts";
import { createActivity } from "./activity-tables.ts";
import { indexDates } from "./date-tables.ts";
import { createMemory } from "./memory-tables.ts";
import { createQueue } from "./queue-tables.ts";
import type { Db, Tx } from "./schema.ts";
import { createSearch, indexInSteps } from "./search-tables.ts";
import { createSweeps } from "./sweep-tables.ts";
import { createSync } from "./sync-tables.ts";
import { index, indexed, log, table } from "./tables.ts";
import { createTokens } from "./token-tables.ts";
import { createTriggers } from "./trigger-tables.ts";

async function createSpaces(tx: Tx): Promise<void> {
  await table(tx, "counters", ["name"], { name: "text", value: "bigint" }).execute();
  await table(tx, "spaces", ["id"], {
    id: "text",
    name: "text",
    role: "text",
    position: "integer",
    shipped_hash: "text?",
    created_at: "bigint",
  }).execute();
  await index(tx, "spaces", ["name"], true);
  await log(tx, "object_updates", {
    space_id: "text",
    object_id: "text",
    origin: "text?",
    data: "blob",
  });
  await index(tx, "object_updates", ["space_id", "object_id", "seq"]);
  await index(tx, "object_updates", ["space_id", "seq"]);
  await table(tx, "objects", ["space_id", "id"], {
    space_id: "text",
    id: "text",
    type: "text",
    name: "text",
    name_key: "text",
    deleted: "integer",
    created_at: "bigint",
    updated_at: "bigint",
    seq: "bigint",
    properties: "text",
    files: "text",
    value: "text?",
    markdown: "text",
  }).execute();
  await index(tx, "objects", ["space_id", "type", "name…", "id"]);
  for (const column of ["name_key…", "created_at", "updated_at"]) {
    await index(tx, "objects", ["space_id", "type", column, "id"]);
    await index(tx, "objects", ["space_id", column, "id"]);
  }
  await index(tx, "objects", ["space_id", "seq"]);
  const ofObject = { space_id: "text", object_id: "text" } as const;
  await table(tx, "object_values", [], {
    ...ofObject,
    field: "bigint",
    number: "double precision?",
    text: "text?",
  }).execute();
  await index(tx, "object_values", ["object_id", "field"]);
  for (const column of ["number", "text"]) {
    await tx.schema
      .createIndex(`object_values_by_${column}`)
      .on("object_values")
      .expression(indexed(tx, ["field", column === "text" ? "text…" : column, "object_id"]))
      .where(sql.ref(column), "is not", null)
      .execute();
  }
  await table(tx, "object_links", [], { ...ofObject, via: "text", target: "text", leaf: "text" }).execute();
  await index(tx, "object_links", ["object_id", "space_id"]);
  await index(tx, "object_links", ["space_id", "leaf"]);
  await table(tx, "folder_files", ["space_id", "folder", "path"], {
    ...ofObject,
    folder: "text",
    path: "text",
    file_hash: "text",
    object_seq: "bigint",
  }).execute();
}

async function createRuns(tx: Tx): Promise<void> {
  await table(tx, "blobs", ["hash"], { hash: "text", data: "blob" }).execute();
  await table(tx, "blob_owners", ["owner", "hash"], { owner: "text", hash: "text" }).execute();
  await index(tx, "blob_owners", ["hash"]);
  await table(tx, "kernels", ["id"], {
    id: "text",
    space: "text",
    name: "text?",
    agent: "text?",
    runs: "integer",
    keeper: "text?",
    lease_holder: "text?",
    lease_epoch: "integer",
    lease_expires_at: "bigint",
    used_at: "bigint",
  }).execute();
  await table(tx, "images", ["id"], { id: "text", engine: "text", chunks: "text" }).execute();
  await table(tx, "checkpoints", ["kernel_id", "ordinal"], {
    kernel_id: "text",
    ordinal: "integer",
    image_id: "text",
    is_boot: "integer",
    progress: "text?",
  }).execute();
  await index(tx, "checkpoints", ["image_id"]);
  await table(tx, "runs", ["id"], {
    id: "text",
    parent_id: "text?",
    root_id: "text",
    kind: "text",
    title: "text",
    space: "text",
    kernel_id: "text",
    ordinal: "integer",
    engine: "text",
    status: "text",
    rolled_back: "integer",
    cancel_requested: "integer",
    fuel: "bigint",
    plan: "text",
    result: "text?",
    started_at: "bigint",
    ended_at: "bigint?",
  }).execute();
  await index(tx, "runs", ["kernel_id", "ordinal"], true);
  await index(tx, "runs", ["parent_id", "started_at"]);
  await index(tx, "runs", ["parent_id", "space", "started_at"]);
  await index(tx, "runs", ["status"]);
  await table(tx, "records", ["run_id", "seq"], { run_id: "text", seq: "integer", body: "text" }).execute();
  await table(tx, "waits", ["id"], {
    id: "text",
    run_id: "text",
    root_id: "text",
    effect: "integer",
    kind: "text",
    detail: "text",
    state: "text",
    answer: "text?",
    created_at: "bigint",
    due_at: "bigint",
  }).execute();
  await index(tx, "waits", ["root_id"]);
  await index(tx, "waits", ["state", "due_at"]);
}

async function createChats(tx: Tx): Promise<void> {
  await table(tx, "settings", ["space", "key"], { space: "text", key: "text", value: "text" }).execute();
  await table(tx, "chats", ["id"], {
    id: "text",
    space: "text",
    name: "text",
    created_at: "bigint",
    updated_at: "bigint",
    closed_turn: "text?",
    agent: "text?",
    context: "text?",
    parent: "text?",
  }).execute();
  await table(tx, "chat_notes", ["chat_id", "kind", "key"], {
    chat_id: "text",
    kind: "text",
    key: "text",
    value: "text",
  }).execute();
  await table(tx, "approvals", ["space", "chat", "agent", "tool"], {
    space: "text",
    chat: "text",
    agent: "text",
    tool: "text",
  }).execute();
  await index(tx, "chats", ["space", "updated_at"]);
  await table(tx, "messages", ["chat_id", "seq"], {
    chat_id: "text",
    seq: "integer",
    run_id: "text",
    body: "text",
    end_chars: "bigint",
    created_at: "bigint",
  }).execute();
  await index(tx, "messages", ["chat_id", "end_chars"]);
  await index(tx, "messages", ["run_id", "seq"]);
  await log(tx, "inbox", { chat_id: "text", body: "text", created_at: "bigint" });
  await index(tx, "inbox", ["chat_id"]);
  await log(tx, "events", { space: "text", chat: "text?", body: "text", created_at: "bigint" });
  await index(tx, "events", ["space", "seq"]);
  await index(tx, "events", ["space", "chat", "seq"]);
  await table(tx, "posts", ["id"], {
    id: "text",
    chat_id: "text",
    run_id: "text",
    text: "text",
    created_at: "bigint",
  }).execute();
  await index(tx, "posts", ["chat_id", "created_at"]);
  await table(tx, "token_usage", ["root_id", "branch"], {
    root_id: "text",
    branch: "text",
    space: "text",
    input_tokens: "bigint",
    output_tokens: "bigint",
    cached_tokens: "bigint",
  }).execute();
}

async function createFilesAndSecrets(tx: Tx): Promise<void> {
  await table(tx, "files", ["hash"], { hash: "text", chunks: "text", stored_at: "bigint" }).execute();
  await table(tx, "file_holders", ["holder", "hash"], { holder: "text", hash: "text" }).execute();
  await index(tx, "file_holders", ["hash"]);
  await table(tx, "file_readers", ["hash", "space"], { hash: "text", space: "text" }).execute();
  await table(tx, "chat_files", ["chat_id", "name"], {
    chat_id: "text",
    name: "text",
    hash: "text",
    type: "text",
    size: "bigint",
  }).execute();
  await table(tx, "secrets", ["name"], {
    name: "text",
    hosts: "text",
    sealed: "blob",
    renewal: "blob?",
    lease_holder: "text?",
    lease_expires_at: "bigint",
    updated_at: "bigint",
  }).execute();
}

async function createUsage(tx: Tx): Promise<void> {
  await table(tx, "daily_usage", ["day", "space", "agent"], {
    day: "text",
    space: "text",
    agent: "text",
    fuel: "bigint",
    tokens: "bigint",
  }).execute();
  await index(tx, "kernels", ["space"]);
  await index(tx, "file_readers", ["space"]);
  for (const name of ["chats", "kernels"]) {
    const builder = tx.schema.createIndex(`${name}_by_agent`).on(name).column("agent");
    await builder.where("agent", "is not", null).execute();
  }
}

async function addChatZones(tx: Tx): Promise<void> {
  await tx.schema.alterTable("chats").addColumn("timezone", "text").execute();
}

async function createMergeReceipts(tx: Tx): Promise<void> {
  await table(tx, "merge_receipts", ["space_id", "object_id", "digest"], {
    space_id: "text",
    object_id: "text",
    digest: "text",
    object_seq: "bigint",
    conflicts: "integer",
  }).execute();
}

async function addRequestHashes(tx: Tx): Promise<void> {
  for (const name of ["runs", "firings"])
    await tx.schema.alterTable(name).addColumn("request_hash", "text").execute();
}

async function createEngines(tx: Tx): Promise<void> {
  await table(tx, "engines", ["tag"], { tag: "text", layout: "text", chunks: "text" }).execute();
}

async function addDeaths(tx: Tx): Promise<void> {
  await tx.schema.alterTable("runs").addColumn("deaths", "text").execute();
}

/** A store's version is how many of these it has had. Add to the end, and never change a released one. */
const MIGRATIONS: readonly ((tx: Tx, formatAtOpening: number) => Promise<void>)[] = [
  createSpaces,
  createRuns,
  createChats,
  createActivity,
  createFilesAndSecrets,
  createSearch,
  createSync,
  createTokens,
  createTriggers,
  createMemory,
  createUsage,
  addChatZones,
  createQueue,
  createMergeReceipts,
  createSweeps,
  indexDates,
  addRequestHashes,
  createEngines,
  addDeaths,
  indexInSteps,
];

async function versionOf(db: Db): Promise<number> {
  const { rows } = await sql<{
    version: number | null;
  }>`select max(version) as version from migrations`.execute(db);
  const version = rows[0]?.version ?? 0;
  if (version <= MIGRATIONS.length) return version;
  throw new AnyrtError(
    "store_too_new",
    `This home has format ${version}, and this anyrt reads up to ${MIGRATIONS.length}. Upgrade anyrt.`,
  );
}

export async function isMigrated(db: Db): Promise<boolean> {
  return (await versionOf(db)) === MIGRATIONS.length;
}

/** One write, so that processes that open a home together migrate it once, and a crash leaves no half. */
export async function migrate(tx: Tx): Promise<void> {
  await sql`create table if not exists migrations (version integer primary key)`.execute(tx);
  const current = await versionOf(tx);
  for (const [offset, migration] of MIGRATIONS.slice(current).entries()) {
    await migration(tx, current);
    await sql`insert into migrations (version) values (${current + offset + 1})`.execute(tx);
  }
}
