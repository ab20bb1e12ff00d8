// Behind `memory@v1`, and the memories of `recall@v1`.

import { z } from "zod";
import { shown, strict } from "../base/strict.ts";
import { defineEffect, type Effect, type EffectContext } from "../effects/effect.ts";
import { spaceRef } from "../effects/spaces/writes.ts";
import { writableSpace } from "../spaces/access.ts";
import { clientIds } from "../spaces/client-id.ts";
import { objectsOf } from "../spaces/search/objects.ts";
import type { Db, Tx } from "../store/schema.ts";
import { matchOf, searchBy } from "./candidates.ts";
import { memoriesOf } from "./collections.ts";
import {
  edgeSchema,
  itemSchema,
  listOf,
  memoryId,
  share,
  sourceKey,
  sourceSchema,
  sweptChangesSchema,
  updateSchema,
} from "./fields.ts";
import { beginForgetting } from "./forgetting.ts";
import { checkForgotten } from "./forgotten.ts";
import { chatsHolding } from "./holding-chats.ts";
import { listMemories } from "./listing.ts";
import { type MemoryParts, queryText, reading } from "./parts.ts";
import { idsLinkingTo, idsWith, type MemoryRecord, readMemories } from "./stored.ts";
import type { Memory } from "./types.ts";
import { keyWords, memoryWords } from "./words.ts";
import type { MemoryWriter } from "./writer.ts";

const MAX_AT_ONCE = 500;
/** They share one transaction. `reflection` makes the most: a mark for each of eight memories, and an insight. */
const MAX_OPERATIONS = 10;

const limit = z.int().min(1).max(MAX_AT_ONCE);

const operationSchema = z.discriminatedUnion("op", [
  strict({
    op: z.literal("save"),
    item: itemSchema,
    origin: z.enum(["agent", "extraction", "reflection"]).default("agent"),
    merges: memoryId.optional(),
    supersedes: memoryId.optional(),
  }),
  strict({ op: z.literal("update"), id: memoryId, changes: updateSchema }),
  strict({ op: z.literal("forget"), id: memoryId }),
  strict({
    op: z.literal("mark"),
    id: memoryId,
    swept: z.record(z.string().max(40), z.string().max(1000)),
    edges: listOf(edgeSchema, 20).default([]),
    changes: sweptChangesSchema.default({}),
  }),
]);

type Operation = z.output<typeof operationSchema>;
type Change = Exclude<Operation, { op: "forget" }>;

const operationsSchema = listOf(operationSchema, MAX_OPERATIONS)
  .refine((all) => all.length > 0, "expected an operation")
  .refine(
    (all) => all.length === 1 || all.every(({ op }) => op !== "forget"),
    "expected forget to come alone",
  );

/** With what only the sweeps need. */
export function sweptOf({ memory, stored, seq, salienceAt }: MemoryRecord): object {
  return { memory, swept: stored.swept, seq, salienceAt };
}

export function memoryEffects({ search }: MemoryParts): Effect[] {
  const clientIdOf = clientIds();

  const write = defineEffect({
    name: "memory.write",
    class: "mutate",
    cost: "metered",
    input: strict({ space: spaceRef, operations: operationsSchema }),
    label: ({ space, operations }) => `${operations.slice(0, 3).map(describe).join(", ")} in ${space}`,
    async prepare({ space: name, operations }, context) {
      const { MemoryWriter } = await import("./writer.ts");
      const { store, space: working, rootId: origin, work: meter } = context;
      const space = await writableSpace(store.db, working, name);
      const turn = await turnOfRun(store.db, origin);
      const writerIn = (tx: Tx): MemoryWriter =>
        new MemoryWriter(tx, space.id, {
          origin,
          clientId: clientIdOf(space),
          now: context.now(),
          working,
          turn,
          meter,
        });
      const [first] = operations;
      if (first?.op !== "forget") return prepareChanges(operations as Change[], context, writerIn);
      const finish = await beginForgetting(store, { spaceId: space.id, working, id: first.id }, writerIn);
      return async (tx: Tx) => [await finish(tx)];
    },
    async commit(input, context, tx, finish) {
      await writableSpace(tx, context.space, input.space);
      return finish(tx);
    },
  });

  return [
    write,
    reading("memory.index", {}, async (space, _input, { work }) => {
      await search.update(memoriesOf(space), work);
    }),
    reading("memory.chats", { id: memoryId }, (space, { id }, reader, { space: working }) =>
      chatsHolding(reader, search, { working, spaceId: space.id, id }),
    ),
    reading("memory.get", { ids: listOf(memoryId, MAX_AT_ONCE) }, async (space, { ids }, reader) =>
      (await readMemories(reader, space.id, ids)).map(sweptOf),
    ),
    reading(
      "memory.list",
      {
        period: strict({ from: z.int(), to: z.int() }).optional(),
        minImportance: share.optional(),
        oldestFirst: z.boolean().optional(),
        limit,
        cursor: z.string().optional(),
      },
      async (space, listing, reader) => {
        const { records, cursor } = await listMemories(reader, space.id, listing);
        return { records: records.map(sweptOf), cursor };
      },
    ),
    reading("memory.search", { query: queryText, limit }, async (space, { query, limit }, reader) => {
      const { work } = reader;
      const asked = { query, words: memoryWords(query) };
      const { hits, notice } = await searchBy(search, memoriesOf(space), asked, { limit, work });
      const matches = new Map(hits.map((hit) => [hit.id, matchOf(hit)]));
      const records = await readMemories(reader, space.id, [...matches.keys()]);
      return {
        found: records.map((record) => ({ ...sweptOf(record), match: matches.get(record.memory.id) })),
        notice,
      };
    }),
    /** The memories that point to a memory, an object or a turn. */
    reading("memory.pointingTo", { to: z.union([memoryId, sourceSchema]) }, async (space, { to }, reader) => {
      const { db } = reader;
      const ids =
        typeof to === "string"
          ? [
              ...(await idsWith(db, space.id, "supersededBy", [to])),
              ...(await idsLinkingTo(db, space.id, to)),
            ]
          : await idsWith(db, space.id, "sources", [sourceKey(to)]);
      return (await readMemories(reader, space.id, ids)).map(sweptOf);
    }),
    reading("recall.objects", { query: queryText, limit }, async (space, { query, limit }, { work }) => {
      const asked = { query, words: keyWords(query) };
      const { hits, notice } = await searchBy(search, objectsOf(space), asked, { limit, work });
      const found = hits.map((hit) => ({
        id: hit.id,
        type: hit.kind,
        name: hit.title,
        snippet: hit.snippet,
        match: matchOf(hit),
      }));
      return { found, notice };
    }),
  ];
}

/** A sub-agent's cell counts as part of the turn at the top. */
function turnOfRun(db: Db, rootId: string): Promise<Memory["sources"][number] | undefined> {
  return db
    .selectFrom("turns")
    .select(["chat", "id as turn"])
    .where("run_id", "=", rootId)
    .executeTakeFirst();
}

/** Returns what makes the changes, inside a transaction. */
async function prepareChanges(
  changes: Change[],
  { store, space }: EffectContext,
  writerIn: (tx: Tx) => MemoryWriter,
): Promise<(tx: Tx) => Promise<unknown[]>> {
  const swept = changes.filter(isSwept).map(({ item }) => item);
  const wasForgotten = swept.length > 0 ? await checkForgotten(store, space, swept) : undefined;
  return async (tx) => {
    const writer = writerIn(tx);
    const results: unknown[] = [];
    for (const change of changes) {
      // After a mark that failed, the item was drawn from something forgotten, or another run has drawn it.
      const isBarred =
        isSwept(change) && (results.includes(false) || (await wasForgotten?.(tx, change.item)));
      results.push(isBarred ? { action: "skipped" } : await apply(writer, change));
    }
    return results;
  };
}

/** A person or the agent may say a forgotten thing again. A sweep may not. */
function isSwept(change: Change): change is Extract<Change, { op: "save" }> {
  return change.op === "save" && change.origin !== "agent";
}

function apply(writer: MemoryWriter, operation: Change): Promise<unknown> {
  switch (operation.op) {
    case "save":
      return writer.save(operation);
    case "update":
      return writer.update(operation.id, operation.changes, "agent");
    case "mark":
      return writer.mark(operation.id, operation);
  }
}

function describe(operation: Operation): string {
  return operation.op === "save"
    ? `remember ${shown(operation.item.text)}`
    : `${operation.op} memory ${operation.id}`;
}
