// A caller reaches the spaces that a cell of its working space does, under the same names.

import { z } from "zod";
import { removeSpace } from "../../api/remove-space.ts";
import { AnyrtError } from "../../base/errors.ts";
import { FileReference } from "../../base/file-reference.ts";
import { strict } from "../../base/strict.ts";
import { timeZoneSchema } from "../../base/time-zone.ts";
import type { SpaceSummary } from "../../client/types.ts";
import {
  createSpace,
  ownedName,
  reachableSpaces,
  readableSpace,
  shortName,
  writableSpace,
} from "../../spaces/access.ts";
import { clientIds } from "../../spaces/client-id.ts";
import { writeDraft } from "../../spaces/drafting.ts";
import { requireFileFor } from "../../spaces/files.ts";
import { linksFrom, linksTo } from "../../spaces/links.ts";
import { mergeEdit } from "../../spaces/merge-edit.ts";
import { MAX_MARKDOWN_CHARS, MAX_OPERATIONS, operationSchema, typeSchema } from "../../spaces/operations.ts";
import { definitionSchema } from "../../spaces/properties.ts";
import { aggregate, aggregateSchema } from "../../spaces/query/aggregate.ts";
import { queryObjects, querySchema } from "../../spaces/query/page.ts";
import { getRow, objectOf, type SpaceObject } from "../../spaces/read.ts";
import { searchObjects } from "../../spaces/search/objects.ts";
import { MAX_HITS } from "../../spaces/search/search-index.ts";
import type { Space } from "../../spaces/spaces.ts";
import { listTypes } from "../../spaces/types.ts";
import { Writer } from "../../spaces/writer.ts";
import { meteredStore } from "../../store/metered.ts";
import type { Store } from "../../store/store.ts";
import { type Caller, defineRoute, type Route, type Service } from "../route.ts";
import { fileSchema, json, time } from "../schemas.ts";

const bySpace = z.object({ space: z.string().max(200) });
const byObject = bySpace.extend({ id: z.string().max(200) });
const byFile = byObject.extend({ name: z.string().regex(/^[^\p{Cc}]{1,500}$/u, "expected a file's name") });

const markdownSchema = z
  .string()
  .max(MAX_MARKDOWN_CHARS)
  .overwrite((text) => text.toWellFormed());

const spaceSchema = z
  .object({ id: z.string(), name: z.string(), role: z.enum(["working", "data", "overlay"]) })
  .meta({ id: "SpaceSummary" }) satisfies z.ZodType<SpaceSummary>;

const objectSchema = z
  .object({
    id: z.string(),
    type: z.string(),
    name: z.string(),
    properties: z.record(z.string(), json),
    markdown: z.string().optional(),
    files: z.array(fileSchema).optional(),
    createdAt: time,
    updatedAt: time,
    deleted: z.literal(true).optional(),
  })
  .meta({ id: "SpaceObject" }) satisfies z.ZodType<SpaceObject>;

const objectTypeSchema = z
  .object({
    xKey: z.string(),
    name: z.string(),
    description: z.string().optional(),
    properties: z.array(z.object({ xKey: z.string(), ...definitionSchema.shape })),
  })
  .meta({ id: "ObjectType" });

const linksSchema = z.array(
  z.object({ id: z.string().nullable(), name: z.string(), type: z.string().nullable(), via: z.string() }),
);
const hitSchema = z.object({
  id: z.string(),
  type: z.string(),
  name: z.string(),
  score: z.number(),
  snippet: z.string(),
});

type InSpace = Caller & { params: { space: string } };

function summaryOf(space: Space): SpaceSummary {
  return { id: space.id, name: shortName(space), role: space.role };
}

export function spaceRoutes({ system }: Service): Route[] {
  const { store, config } = system;
  const { db } = store;
  const clientIdOf = clientIds();
  const spaceOf = ({ space, params }: InSpace): Promise<Space> => readableSpace(db, space, params.space);
  const idOf = async (call: InSpace): Promise<string> => (await spaceOf(call)).id;
  /** A request may ask for as much work as a cell may, and the work ends when its client goes away. */
  const storeFor = ({ space, signal }: Caller & { signal: AbortSignal }): Store =>
    meteredStore(store, store.work.forSpace(space, signal, config.limits.fuel));

  function write<Result>(
    call: InSpace,
    work: (writer: Writer) => Promise<Result>,
    timezone: string = config.timezone,
  ): Promise<Result> {
    const origin = `token:${call.token.name}`;
    return writeDraft({
      // A save that has arrived whole is made, also if its sender has closed the page since.
      store: meteredStore(store, system.work.begin(call.space)),
      owner: call.space,
      space: (db) => writableSpace(db, call.space, call.params.space),
      prepare: (draft) =>
        work(new Writer(draft, { origin, clientId: clientIdOf(draft.space), now: Date.now(), timezone })),
    });
  }

  return [
    defineRoute({
      method: "GET",
      path: "/spaces",
      summary: "List the working space, the spaces that belong to it, and the overlays",
      access: "read",
      reply: z.array(spaceSchema),
      handle: async ({ space }) => (await reachableSpaces(db, space)).map(summaryOf),
    }),
    defineRoute({
      method: "GET",
      path: "/workspaces",
      summary: "List the working spaces that the token reaches",
      access: "read",
      reply: z.array(spaceSchema),
      async handle({ only }) {
        const working = db.selectFrom("spaces").selectAll().where("role", "=", "working").orderBy("position");
        return (await (only === undefined ? working : working.where("name", "=", only)).execute()).map(
          summaryOf,
        );
      },
    }),
    defineRoute({
      method: "POST",
      path: "/spaces",
      summary: "Make a space that belongs to the working space",
      access: "run",
      stores: true,
      body: strict({ name: z.string() }),
      reply: spaceSchema,
      handle: async ({ space, body }) =>
        summaryOf(await store.write((tx) => createSpace(tx, space, body.name))),
    }),
    defineRoute({
      method: "DELETE",
      path: "/spaces/:space",
      summary:
        "Remove a working space, an overlay or OWNER/NAME with all that belongs to it, and list what went",
      access: "owner",
      params: bySpace,
      reply: z.array(z.string()),
      handle({ only, params: { space } }) {
        if (only === undefined || space.split("/")[0] === only) return removeSpace(system, space);
        const message = `Here a space has its full name, as in "${ownedName(only, space)}". For another, leave out the working space.`;
        throw new AnyrtError("invalid_argument", message);
      },
    }),
    defineRoute({
      method: "GET",
      path: "/spaces/:space/types",
      summary: "List the types of a space",
      access: "read",
      params: bySpace,
      reply: z.array(objectTypeSchema),
      handle: async (call) => listTypes(db, await idOf(call)),
    }),
    defineRoute({
      method: "POST",
      path: "/spaces/:space/types",
      summary: "Define a type, or add to it",
      access: "run",
      stores: true,
      params: bySpace,
      body: typeSchema,
      reply: objectTypeSchema,
      handle: (call) => write(call, (writer) => writer.putType(call.body)),
    }),
    defineRoute({
      method: "POST",
      path: "/spaces/:space/query",
      summary: "Get a page of objects",
      access: "read",
      params: bySpace,
      body: querySchema,
      reply: z.object({
        objects: z.array(objectSchema),
        hasMore: z.boolean(),
        cursor: z.string().optional(),
      }),
      handle: async (call) => queryObjects(storeFor(call), await idOf(call), call.body, config.timezone),
    }),
    defineRoute({
      method: "POST",
      path: "/spaces/:space/aggregate",
      summary: "Count and sum objects, by groups",
      access: "read",
      params: bySpace,
      body: aggregateSchema,
      reply: z.array(z.record(z.string(), json)),
      handle: async (call) => aggregate(storeFor(call), await idOf(call), call.body, config.timezone),
    }),
    defineRoute({
      method: "POST",
      path: "/spaces/:space/search",
      summary: "Search objects by words and by meaning",
      // It brings the index up to date, and may call a model.
      access: "run",
      params: bySpace,
      body: strict({
        query: z.string(),
        type: z.string().optional(),
        limit: z.int().min(1).max(MAX_HITS).optional(),
      }),
      reply: z.object({ hits: z.array(hitSchema), notice: z.string().optional() }),
      handle: async (call) =>
        searchObjects({ db, index: system.search }, await spaceOf(call), {
          ...call.body,
          work: system.work.begin(call.space, call.signal),
        }),
    }),
    defineRoute({
      method: "POST",
      path: "/spaces/:space/changes",
      summary: "Create, change and delete objects: all of the operations or none",
      access: "run",
      stores: true,
      params: bySpace,
      body: strict({
        operations: z.array(operationSchema).max(MAX_OPERATIONS),
        timezone: timeZoneSchema.optional(),
      }),
      reply: z.array(objectSchema),
      handle: (call) => write(call, (writer) => writer.applyAll(call.body.operations), call.body.timezone),
    }),
    defineRoute({
      method: "GET",
      path: "/spaces/:space/objects/:id",
      summary: "Get an object, with its markdown",
      access: "read",
      params: byObject,
      reply: objectSchema,
      handle: async (call) => objectOf(await getRow(db, await idOf(call), call.params.id)),
    }),
    defineRoute({
      method: "POST",
      path: "/spaces/:space/objects/:id/merge",
      summary: "Apply the changes from base to markdown, and keep those that others have made since base",
      access: "run",
      stores: true,
      params: byObject,
      body: strict({
        base: markdownSchema,
        markdown: markdownSchema,
        key: z
          .string()
          .min(1)
          .max(200)
          .optional()
          .describe("A save that comes again with its key does nothing."),
      }),
      reply: z.object({ markdown: z.string(), conflicts: z.int() }),
      handle: (call) => write(call, (writer) => mergeEdit(writer, call.params.id, call.body)),
    }),
    defineRoute({
      method: "GET",
      path: "/spaces/:space/objects/:id/links",
      summary: "List an object's links, and the objects that link to it",
      access: "read",
      params: byObject,
      reply: z.object({ links: linksSchema, backlinks: linksSchema }),
      async handle(call) {
        const row = await getRow(db, await idOf(call), call.params.id);
        const metered = storeFor(call);
        return { links: await linksFrom(metered, row), backlinks: await linksTo(metered, row) };
      },
    }),
    defineRoute({
      method: "PUT",
      path: "/spaces/:space/objects/:id/files/:name",
      summary: "Attach an uploaded file to an object",
      access: "run",
      stores: true,
      params: byFile,
      body: fileSchema,
      async handle(call) {
        await write(call, async (writer) => {
          await requireFileFor(writer.draft, call.space, call.body);
          await writer.attach(call.params.id, call.params.name, new FileReference(call.body));
        });
      },
    }),
    defineRoute({
      method: "DELETE",
      path: "/spaces/:space/objects/:id/files/:name",
      summary: "Take a file off an object",
      access: "run",
      params: byFile,
      async handle(call) {
        await write(call, (writer) => writer.attach(call.params.id, call.params.name, undefined));
      },
    }),
  ];
}
