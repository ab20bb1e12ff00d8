// Behind `any@v1`.

import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { fileSchema } from "../../base/file-reference.ts";
import { sha256 } from "../../base/ids.ts";
import { grouped } from "../../base/measure.ts";
import { choices, shown, strict } from "../../base/strict.ts";
import { createSpace, reachableSpaces, readableSpace, shortName } from "../../spaces/access.ts";
import { inWritingTurn } from "../../spaces/drafting.ts";
import { requireFileFor } from "../../spaces/files.ts";
import { linksFrom, linksTo } from "../../spaces/links.ts";
import {
  MAX_OPERATIONS,
  type Operation,
  operationSchema,
  propertySchema,
  typeSchema,
} from "../../spaces/operations.ts";
import { aggregate, aggregateSchema } from "../../spaces/query/aggregate.ts";
import { type Page, queryObjects, querySchema } from "../../spaces/query/page.ts";
import { getRow, objectOf } from "../../spaces/read.ts";
import type { Space } from "../../spaces/spaces.ts";
import { getType, listTypes } from "../../spaces/types.ts";
import { addReader } from "../../store/files.ts";
import type { Store } from "../../store/store.ts";
import { defineEffect, type Effect, type EffectContext } from "../effect.ts";
import { type InputOf, objectId as id, spaceRef, spaceWrites } from "./writes.ts";

const fileName = z.string().regex(/^[^\p{Cc}]{1,500}$/u, "expected a file's name");

export function objectEffects(): Effect[] {
  const writing = spaceWrites();

  function reading<Shape extends z.ZodRawShape>(
    name: string,
    shape: Shape,
    read: (store: Store, spaceId: string, input: InputOf<Shape>, context: EffectContext) => Promise<unknown>,
  ): Effect {
    return defineEffect({
      name: `space.${name}`,
      class: "read",
      cost: "metered",
      input: strict({ ...shape, space: spaceRef }) as unknown as z.ZodType<InputOf<Shape>>,
      async run(input, context) {
        const { store, space } = context;
        return read(store, (await readableSpace(store.db, space, input.space)).id, input, context);
      },
    });
  }

  return [
    defineEffect({
      name: "space.list",
      class: "read",
      cost: "metered",
      input: z.undefined(),
      run: async (_input, { space, store }) => (await reachableSpaces(store.db, space)).map(summaryOf),
    }),
    defineEffect({
      name: "space.create",
      class: "mutate",
      cost: "metered",
      input: strict({ name: z.string() }),
      label: ({ name }) => `create space ${shown(name)}`,
      // In turn with the writes, so that one which was made after it finds the space.
      transact: ({ name }, { space, work }, commit) =>
        inWritingTurn(work, space, () => commit(async (tx) => summaryOf(await createSpace(tx, space, name)))),
    }),

    reading("listTypes", {}, ({ db }, spaceId) => listTypes(db, spaceId)),
    reading("getType", { type: z.string() }, ({ db }, spaceId, { type }) => getType(db, spaceId, type)),
    writing(
      "space.putType",
      { type: typeSchema },
      ({ type }) => `define type ${type.xKey}`,
      (writer, { type }) => writer.putType(type),
    ),
    writing(
      "space.addProperty",
      { type: z.string(), property: propertySchema },
      ({ type, property }) => `define ${type}.${property.xKey}`,
      async (writer, { type, property }) =>
        writer.putType({ xKey: (await writer.type(type)).xKey, properties: [property] }),
    ),

    reading("get", { id }, async ({ db }, spaceId, input) => objectOf(await getRow(db, spaceId, input.id))),
    reading("query", { query: querySchema }, async (store, spaceId, { query }, context) => {
      const page = await queryObjects(store, spaceId, query, context.timezone);
      noteCut(query, page, context);
      return page;
    }),
    reading("aggregate", { query: aggregateSchema }, (store, spaceId, { query }, { timezone }) =>
      aggregate(store, spaceId, query, timezone),
    ),
    reading("links", { id }, async (store, spaceId, input) =>
      linksFrom(store, await getRow(store.db, spaceId, input.id)),
    ),
    reading("backlinks", { id }, async (store, spaceId, input, { note }) =>
      linksTo(store, await getRow(store.db, spaceId, input.id), () =>
        note("backlinks gave only the newest links. For all by one property, use query_objects."),
      ),
    ),
    writing(
      "space.change",
      { operation: operationSchema },
      ({ operation }) => describeOperation(operation),
      async (writer, { operation }) => (await writer.applyAll([operation]))[0],
    ),
    writing(
      "space.batch",
      {
        operations: z
          .array(operationSchema)
          .max(MAX_OPERATIONS, `expected at most ${MAX_OPERATIONS}; send several batches`),
      },
      ({ operations }) =>
        `batch of ${operations.length}${operations[0] ? ` (${describeOperation(operations[0])}, …)` : ""}`,
      (writer, { operations }) => writer.applyAll(operations),
    ),

    writing(
      "space.attach",
      { id, name: fileName, file: fileSchema.optional() },
      (input) => `${input.file ? "attach" : "detach"} ${shown(input.name)} on ${input.id}`,
      async (writer, { id, name, file }, { space }) => {
        if (file) await requireFileFor(writer.draft, space, file);
        const replaced = await writer.attach(id, name, file);
        // A kernel may still hold it, and the object may have been this space's only way to it.
        if (replaced) writer.draft.onCommit((tx) => addReader(tx, space, replaced.hash));
      },
    ),
    reading("file", { id, name: z.string().optional() }, async ({ db }, spaceId, input) => {
      const { files = [] } = objectOf(await getRow(db, spaceId, input.id));
      const file =
        input.name === undefined && files.length === 1
          ? files[0]
          : files.find(({ name }) => name === input.name);
      if (file) return file;
      const names = choices(
        input.name ?? "",
        files.map(({ name }) => name),
      );
      throw new AnyrtError("unknown_file", `Give the name of one of this object's files. It has: ${names}.`);
    }),
  ];
}

/** A page that is shorter than anyone asked for is pointed out, until the run asks for the next one. */
function noteCut(
  query: z.output<typeof querySchema>,
  { objects, cursor }: Page,
  { note }: EffectContext,
): void {
  if (query.cursor) note("", sha256(query.cursor));
  if (cursor === undefined || objects.length === query.limit) return;
  const fix = "Pass its cursor for the next page, or count and add up with aggregate.";
  note(`query_objects gave only ${grouped(objects.length)} objects, and more match. ${fix}`, sha256(cursor));
}

function summaryOf(space: Space): { id: string; name: string; readOnly: boolean } {
  return { id: space.id, name: shortName(space), readOnly: space.role === "overlay" };
}

function describeOperation(operation: Operation): string {
  return "id" in operation
    ? `${operation.op} ${operation.id}`
    : `${operation.op} ${operation.type} ${shown(operation.name ?? "")}`;
}
