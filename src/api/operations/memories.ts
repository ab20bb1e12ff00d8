import { z } from "zod";
import { strict } from "../../base/strict.ts";
import { memoriesOf } from "../../memory/collections.ts";
import { changesSchema, edgeSchema, memoryId, ORIGINS, sourceSchema } from "../../memory/fields.ts";
import { beginForgetting } from "../../memory/forgetting.ts";
import { chatsHolding } from "../../memory/holding-chats.ts";
import { importChat, importSchema } from "../../memory/import.ts";
import { listMemories } from "../../memory/listing.ts";
import { plainReader } from "../../memory/reader.ts";
import { getMemory, readMemories } from "../../memory/stored.ts";
import type { ChatImport, Memory, MemoryPage } from "../../memory/types.ts";
import { MemoryWriter } from "../../memory/writer.ts";
import { readableSpace, writableSpace } from "../../spaces/access.ts";
import type { Tx } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import { checkHistory } from "../access.ts";
import { clearFilesAfter } from "../erasing/erasure.ts";
import { type Call, defineOperation } from "../operation.ts";

const space = z.string().max(200).optional().describe("As a cell names it. Absent: the working space.");

const memorySchema: z.ZodType<Memory> = z.object({
  id: z.string(),
  text: z.string(),
  category: z.string(),
  tags: z.array(z.string()),
  confidence: z.number(),
  importance: z.number(),
  salience: z.number(),
  edges: z.array(edgeSchema),
  sources: z.array(sourceSchema),
  origin: z.enum(ORIGINS),
  context: z.string().optional(),
  keywords: z.array(z.string()),
  supersededBy: z.string().optional(),
  statedAt: z.iso.datetime(),
  createdAt: z.iso.datetime(),
  uses: z.int(),
  usedAt: z.iso.datetime().optional(),
});

const turnSchema = z.object({
  id: z.union([z.string(), z.number()]),
  speaker: z.string(),
  text: z.string(),
  at: z.union([z.string(), z.number()]).describe("ISO text, or milliseconds."),
});

/** The import checks each turn, in slices. Here all would be checked in one stretch. */
const turnsSchema = (importSchema.shape.turns as z.ZodType<unknown[], ChatImport["turns"]>).meta({
  type: "array",
  items: { ...z.toJSONSchema(turnSchema, { io: "input" }), $schema: undefined },
});

const pageSchema: z.ZodType<MemoryPage> = z.object({
  memories: z.array(memorySchema),
  cursor: z.string().optional(),
  notice: z.string().optional(),
});

/** Each call is a job of its own, in the working space's line for the thread. */
function storeFor({ system, space }: Call): Store {
  return { ...system.store, work: system.work.begin(space) };
}

/** `prepare` gives what is done in the transaction. */
async function write<Result>(
  name: string | undefined,
  call: Call,
  prepare: (
    writerIn: (tx: Tx) => MemoryWriter,
    store: Store,
    spaceId: string,
  ) => Promise<(tx: Tx) => Promise<Result>>,
): Promise<Result> {
  const { space: working, system } = call;
  const store = storeFor(call);
  const space = await writableSpace(store.db, working, name ?? working);
  const writerIn = (tx: Tx): MemoryWriter =>
    new MemoryWriter(tx, space.id, { working, now: Date.now(), meter: store.work });
  const result = await store.write(await prepare(writerIn, store, space.id));
  // What was forgotten leaves the index now, and not at the next search.
  await system.search.update(memoriesOf(space), store.work);
  return result;
}

export const list = defineOperation({
  name: "memories.list",
  summary: "List memories, the newest first, or search them",
  http: "GET /memories",
  access: "read",
  input: strict({
    space,
    query: z.string().optional().describe("Lists the best matches, in one page."),
    superseded: z
      .boolean()
      .optional()
      .describe("Includes those that were corrected. A search never finds them."),
    limit: z.int().min(1).max(1000).default(100),
    cursor: z.string().optional(),
  }),
  output: pageSchema,
  async run({ space: name, query, ...listing }, call) {
    const store = storeFor(call);
    const space = await readableSpace(store.db, call.space, name ?? call.space);
    if (!query?.trim()) {
      const { records, ...rest } = await listMemories(plainReader(store), space.id, listing);
      return { memories: records.map(({ memory }) => memory), ...rest };
    }
    const terms = { limit: listing.limit, work: store.work };
    const { hits, ...rest } = await call.system.search.search(memoriesOf(space), query, terms);
    const ids = hits.map(({ id }) => id);
    const records = await readMemories(plainReader(store), space.id, ids);
    return { memories: records.map(({ memory }) => memory), ...rest };
  },
});

export const add = defineOperation({
  name: "memories.add",
  summary: "Add a memory. If one has this text already, that one is returned",
  http: "POST /memories",
  access: "run",
  query: ["space"],
  input: strict({ ...changesSchema.required({ text: true }).shape, space }),
  output: memorySchema,
  run: ({ space, ...item }, call) =>
    write(
      space,
      call,
      async (writerIn) => async (tx) => (await writerIn(tx).save({ item, origin: "user" })).memory,
    ),
});

export const get = defineOperation({
  name: "memories.get",
  summary: "Get a memory",
  http: "GET /memories/:id",
  access: "read",
  args: ["id"],
  input: strict({ id: memoryId, space }),
  output: memorySchema,
  async run({ id, space: name }, { system: { store }, space: working }) {
    const space = await readableSpace(store.db, working, name ?? working);
    return (await getMemory(store.db, space.id, id)).memory;
  },
});

export const update = defineOperation({
  name: "memories.update",
  summary: "Change a memory. A new text makes a new one, with a new id, which supersedes it",
  http: "PUT /memories/:id",
  access: "run",
  args: ["id"],
  query: ["space"],
  input: strict({ id: memoryId, ...changesSchema.shape, space }),
  output: memorySchema,
  run: ({ id, space, ...changes }, call) =>
    write(space, call, async (writerIn) => (tx) => writerIn(tx).update(id, changes, "user")),
});

export const forget = defineOperation({
  name: "memories.forget",
  summary:
    "Erase a memory, with its earlier versions and the insights drawn from it, and name the chats that hold its words",
  http: "DELETE /memories/:id",
  access: "run",
  args: ["id"],
  input: strict({ id: memoryId, space }),
  output: z.object({
    forgotten: z.array(z.string()),
    chats: z.array(z.string()).describe("Those that still hold its words, until they are deleted."),
  }),
  async run({ id, space }, call) {
    let chats: string[] = [];
    const forgotten = await write(space, call, async (writerIn, store, spaceId) => {
      const memory = { spaceId, working: call.space, id };
      chats = await chatsHolding(plainReader(store), call.system.search, memory);
      return beginForgetting(store, memory, writerIn);
    });
    await clearFilesAfter(call.system, call.space);
    return { forgotten, chats };
  },
});

export const importTurns = defineOperation({
  name: "importChat",
  summary: "Add turns from elsewhere to a chat. They are then history like any other",
  http: "POST /chats/:chat/import",
  access: "run",
  input: strict({ chat: importSchema.shape.chat, turns: turnsSchema }),
  output: z.object({ added: z.int(), skipped: z.int() }),
  async run(given, { system, caller, space }) {
    await checkHistory(system.store.db, caller, given.chat);
    return importChat(system, space, given, system.work.begin(space));
  },
});
