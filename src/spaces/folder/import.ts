// Brings a folder into a space. It is many transactions, each of which leaves the ledger true.

import { realpathSync, statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { AnyrtError } from "../../base/errors.ts";
import { MiB } from "../../base/limits.ts";
import { isWord } from "../../base/scrubber.ts";
import type { Db, Tx } from "../../store/schema.ts";
import type { Secrets } from "../../store/secrets.ts";
import type { Store } from "../../store/store.ts";
import { clientIds } from "../client-id.ts";
import { HIDDEN_TYPES } from "../objects.ts";
import { findRow, type ObjectRow, objectOf } from "../read.ts";
import type { Space } from "../spaces.ts";
import { type WholeContent, Writer } from "../writer.ts";
import { FolderTypes } from "./folder-types.ts";
import { type Known, Ledger } from "./ledger.ts";
import { linkedIds } from "./linked-ids.ts";
import { listFolder } from "./listing.ts";
import { type Loading, load } from "./load.ts";
import { type Planned, planImport } from "./plan.ts";
import { conflict, pause, Report, type TransferOptions } from "./transfer.ts";

/** Other processes wait for a transaction, so one takes a fraction of a second. */
const BATCH = { items: 250, bytes: 4 * MiB };

interface Context extends Loading {
  space: Space;
  ledger: Ledger;
  clientId: number;
}

interface Sink {
  db: Db;
  /** Absent in a dry run. */
  write?: { tx: Tx; writer: Writer };
}

type Loaded = Planned & { content: WholeContent };

export async function importFolder(
  { store, secrets }: { store: Store; secrets: Secrets },
  space: Space,
  options: TransferOptions,
): Promise<Report> {
  const root = existingFolder(options.folder);
  const report = new Report();
  const ledger = new Ledger(space.id, root);
  const { db } = store;
  const listing = await listFolder(root, options.home, report);
  const plan = await planImport({
    db,
    spaceId: space.id,
    listing,
    ledger: await ledger.read(db),
    report,
    options,
  });
  const notes = plan.changed.flatMap(({ note }) => note ?? []);
  const types = await FolderTypes.of(db, space.id, root, notes);
  const reading = { timezone: options.timezone, idOf: await linkedIds(db, space.id, notes, types, plan.ids) };
  const scrubber = (await secrets.scrubber()).only(({ value }) => !isWord(value));
  const clientId = clientIds()(space);
  const context: Context = { store, space, options, report, ledger, types, reading, scrubber, clientId };

  for (const batch of batchesOf(plan.changed)) {
    const loaded: Loaded[] = [];
    for (const planned of batch) {
      const content = await report.attempt(planned.item.path, () => load(context, planned));
      if (content) loaded.push({ ...planned, content });
    }
    await inTransaction(context, (sink) => saveAll(context, sink, loaded));
  }
  for (let start = 0; start < plan.missing.length; start += BATCH.items) {
    await inTransaction(context, async (sink) => {
      for (const known of plan.missing.slice(start, start + BATCH.items)) await prune(context, sink, known);
    });
  }
  return report;
}

export function existingFolder(folder: string): string {
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return realpathSync(folder);
  throw new AnyrtError("folder_not_found", `${folder} is no folder. Give the folder that holds the notes.`);
}

function* batchesOf(all: Planned[]): Generator<Planned[]> {
  let [batch, bytes]: [Planned[], number] = [[], 0];
  for (const planned of all) {
    batch.push(planned);
    bytes += planned.note ? planned.item.size : 0;
    if (batch.length < BATCH.items && bytes < BATCH.bytes) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  yield batch;
}

async function inTransaction(context: Context, work: (sink: Sink) => Promise<void>): Promise<void> {
  const { store, space, options, clientId } = context;
  await pause(options);
  if (options.dryRun) return work({ db: store.db });
  await store.write((tx) => {
    const writer = new Writer(tx, space.id, { origin: "import", clientId, now: Date.now() });
    return work({ db: tx, write: { tx, writer } });
  });
}

async function saveAll(context: Context, sink: Sink, batch: Loaded[]): Promise<void> {
  const { report, types, ledger, space } = context;
  const { db, write } = sink;
  for (const change of types.takeUnsaved()) await write?.writer.putType(change);
  const ids = batch.map(({ id }) => id);
  const rows = await rowsOf(db, space.id, ids);
  const saved: Loaded[] = [];
  for (const loaded of batch) {
    await report.attempt(loaded.item.path, async () => {
      await save(context, sink, loaded, rows.get(loaded.id));
      saved.push(loaded);
    });
  }
  if (!write) return;
  const after = await rowsOf(db, space.id, ids);
  await ledger.put(
    write.tx,
    saved.map(({ item, id, hash }) => ({
      path: item.path,
      object_id: id,
      file_hash: hash,
      object_seq: after.get(id)?.seq ?? 0,
    })),
  );
}

async function save(
  { report, options, ledger }: Context,
  { write }: Sink,
  { item, id, note, known, content: read }: Loaded,
  row: ObjectRow | undefined,
): Promise<void> {
  if (row && (row.value !== null || HIDDEN_TYPES.includes(row.type))) {
    throw new AnyrtError(
      "read_only",
      `${id} was deployed, and is read-only. Remove the key "id" to get a copy.`,
    );
  }
  const before = row && contentOf(row);
  // What was added to an attachment in the space has no place in the file, and stays.
  const content =
    before && !note
      ? {
          ...before,
          name: read.name,
          files: read.files,
          properties: { ...before.properties, ...read.properties },
        }
      : read;
  const isEqual = isDeepStrictEqual(before, content);
  if (row && !isEqual && row.seq !== known?.object_seq && !options.overwrite) {
    throw conflict(known !== undefined, "file");
  }
  const isSame = isEqual && !row?.deleted;
  const times = { createdAt: note?.createdAt ?? item.modifiedAt, updatedAt: item.modifiedAt };
  if (!isSame) await write?.writer.replace(id, content, times);
  if (write && known && known.path !== item.path) await ledger.forget(write.tx, known.path);
  if (isSame) report.unchanged += 1;
  else (row ? report.updated : report.added).push(item.path);
}

async function prune(
  { report, options, ledger, space }: Context,
  { db, write }: Sink,
  known: Known,
): Promise<void> {
  const { path, object_id: id } = known;
  const row = await findRow(db, space.id, id);
  if (row && !row.deleted && row.value === null) {
    if (!options.prune)
      return report.warn(path, "The file is gone, and its object stays. --prune deletes it.");
    if (row.seq !== known.object_seq && !options.overwrite) {
      return report.warn(path, "The file is gone, but its object has changed since. --overwrite deletes it.");
    }
    await write?.writer.apply({ op: "delete", id });
    report.removed.push(path);
  }
  if (write) await ledger.forget(write.tx, path);
}

function contentOf(row: ObjectRow): WholeContent {
  const { type, name, properties, files = [] } = objectOf(row);
  return { type, name, properties, markdown: row.markdown, files };
}

async function rowsOf(db: Db, spaceId: string, ids: string[]): Promise<Map<string, ObjectRow>> {
  if (ids.length === 0) return new Map();
  const query = db.selectFrom("objects").selectAll().where("space_id", "=", spaceId).where("id", "in", ids);
  return new Map((await query.execute()).map((row) => [row.id, row]));
}
