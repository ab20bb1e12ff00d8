// Behind `memory@v1`, and the memories of `recall@v1`.

import { z } from "zod";
import { shown, strict } from "../base/strict.ts";
import { spaceRef } from "../effects/spaces/writes.ts";
import { defineEffect, type Effect } from "../runs/effect.ts";
import { writableSpace } from "../spaces/access.ts";
import { clientIds } from "../spaces/client-id.ts";
import { objectsOf } from "../spaces/search/objects.ts";
import type { Db } from "../store/schema.ts";
import { matchOf, searchBy } from "./candidates.ts";
import { memoriesOf } from "./collections.ts";
import {
  edgeSchema,
  itemSchema,
  memoryId,
  share,
  sourceKey,
  sourceSchema,
  sweptChangesSchema,
  updateSchema,
} from "./fields.ts";
import { wasForgotten } from "./forgotten.ts";
import { type MemoryParts, queryText, reading } from "./parts.ts";
import { findMemories, listMemories, type MemoryRecord, memoriesLinkingTo, memoriesWith } from "./stored.ts";
import type { Memory } from "./types.ts";
import { keyWords, memoryWords } from "./words.ts";
import type { MemoryWriter } from "./writer.ts";

const MAX_AT_ONCE = 500;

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
    edges: z.array(edgeSchema).max(20).default([]),
    changes: sweptChangesSchema.default({}),
  }),
]);

type Operation = z.output<typeof operationSchema>;

/** With what only the sweeps need. */
export function sweptOf({ memory, stored, seq, salienceAt }: MemoryRecord): object {
  return { memory, swept: stored.swept, seq, salienceAt };
}

export function memoryEffects(parts: MemoryParts): Effect[] {
  const { store, search } = parts;
  const { db } = store;
  const clientIdOf = clientIds();

  const write = defineEffect({
    name: "memory.write",
    class: "mutate",
    cost: "metered",
    input: strict({ space: spaceRef, operations: z.array(operationSchema).min(1).max(MAX_AT_ONCE) }),
    label: ({ space, operations }) => `${operations.slice(0, 3).map(describe).join(", ")} in ${space}`,
    prepare: () => import("./writer.ts"),
    async commit(input, context, tx, { MemoryWriter }) {
      const space = await writableSpace(tx, context.space, input.space);
      const writer = new MemoryWriter(tx, space.id, {
        origin: context.rootId,
        clientId: clientIdOf(space),
        now: context.now(),
        working: context.space,
        turn: await turnOfRun(tx, context.rootId),
      });
      const results: unknown[] = [];
      for (const operation of input.operations) {
        // A person or the agent may say a forgotten thing again. A sweep may not.
        const isSwept = operation.op === "save" && operation.origin !== "agent";
        // After a mark that failed, the item was drawn from something forgotten, or another run has drawn it.
        const isBarred =
          isSwept && (results.includes(false) || (await wasForgotten(tx, context.space, operation.item)));
        results.push(isBarred ? { action: "skipped" } : await apply(writer, operation));
      }
      return results;
    },
  });

  return [
    write,
    reading(parts, "memory.index", {}, async (space, _input, { work }) => {
      await search.update(memoriesOf(space), work);
    }),
    reading(parts, "memory.get", { ids: z.array(memoryId).max(MAX_AT_ONCE) }, async (space, { ids }) =>
      (await findMemories(db, space.id, ids)).map(sweptOf),
    ),
    reading(
      parts,
      "memory.list",
      {
        period: strict({ from: z.int(), to: z.int() }).optional(),
        minImportance: share.optional(),
        oldestFirst: z.boolean().optional(),
        limit,
        cursor: z.string().optional(),
      },
      async (space, listing) => {
        const { records, cursor } = await listMemories(db, space.id, listing);
        return { records: records.map(sweptOf), cursor };
      },
    ),
    reading(
      parts,
      "memory.search",
      { query: queryText, limit },
      async (space, { query, limit }, { work }) => {
        const asked = { query, words: memoryWords(query) };
        const { hits, notice } = await searchBy(search, memoriesOf(space), asked, { limit, work });
        const matches = new Map(hits.map((hit) => [hit.id, matchOf(hit)]));
        const records = await findMemories(db, space.id, [...matches.keys()]);
        return {
          found: records.map((record) => ({ ...sweptOf(record), match: matches.get(record.memory.id) })),
          notice,
        };
      },
    ),
    /** The memories that point to a memory, an object or a turn. */
    reading(parts, "memory.pointingTo", { to: z.union([memoryId, sourceSchema]) }, async (space, { to }) => {
      if (typeof to !== "string")
        return (await memoriesWith(db, space.id, "sources", [sourceKey(to)])).map(sweptOf);
      const earlier = await memoriesWith(db, space.id, "supersededBy", [to]);
      return [...earlier, ...(await memoriesLinkingTo(db, space.id, to))].map(sweptOf);
    }),
    reading(
      parts,
      "recall.objects",
      { query: queryText, limit },
      async (space, { query, limit }, { work }) => {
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
      },
    ),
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

function apply(writer: MemoryWriter, operation: Operation): Promise<unknown> {
  switch (operation.op) {
    case "save":
      return writer.save(operation);
    case "update":
      return writer.update(operation.id, operation.changes, "agent");
    case "forget":
      return writer.forget(operation.id);
    case "mark":
      return writer.mark(operation.id, operation);
  }
}

function describe(operation: Operation): string {
  return operation.op === "save"
    ? `remember ${shown(operation.item.text)}`
    : `${operation.op} memory ${operation.id}`;
}
