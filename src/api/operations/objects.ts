// A space is named as a cell names it. Queries and changes are those of `any@v1`.

import { z } from "zod";
import { FileReference, storedFileSchema } from "../../base/file-reference.ts";
import { grouped } from "../../base/measure.ts";
import { strict } from "../../base/strict.ts";
import { timeZoneSchema } from "../../base/time-zone.ts";
import { readableSpace, writableSpace } from "../../spaces/access.ts";
import { writeDraft } from "../../spaces/drafting.ts";
import { requireFileFor } from "../../spaces/files.ts";
import { type Link, linksFrom, linksTo } from "../../spaces/links.ts";
import { mergeEdit } from "../../spaces/merge-edit.ts";
import { MAX_MARKDOWN_CHARS, MAX_OPERATIONS, operationSchema, typeSchema } from "../../spaces/operations.ts";
import { definitionSchema, xKeySchema } from "../../spaces/properties.ts";
import { aggregate as aggregateObjects, aggregateSchema } from "../../spaces/query/aggregate.ts";
import { queryObjects, querySchema } from "../../spaces/query/page.ts";
import { getRow, objectOf } from "../../spaces/read.ts";
import { searchObjects } from "../../spaces/search/objects.ts";
import { MAX_HITS } from "../../spaces/search/search-index.ts";
import type { Space } from "../../spaces/spaces.ts";
import { removeUnused } from "../../spaces/type-removal.ts";
import { listTypes } from "../../spaces/types.ts";
import { Writer } from "../../spaces/writer.ts";
import { meteredStore } from "../../store/metered.ts";
import type { Store } from "../../store/store.ts";
import { tankOf } from "../../work/work.ts";
import { type Call, defineOperation } from "../operation.ts";
import { fileName, fileSchema, json, time } from "../schemas.ts";

const space = z.string().max(200);
const id = z.string().max(200);

const markdownSchema = z
  .string()
  .max(MAX_MARKDOWN_CHARS)
  .overwrite((text) => text.toWellFormed());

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
  .meta({ id: "SpaceObject" });

const objectTypeSchema = z
  .object({
    xKey: z.string(),
    name: z.string(),
    description: z.string().optional(),
    properties: z.array(z.object({ xKey: z.string(), ...definitionSchema.shape })),
  })
  .meta({ id: "ObjectType" });

const linksSchema: z.ZodType<Link[]> = z.array(
  z.object({ id: z.string().nullable(), name: z.string(), type: z.string().nullable(), via: z.string() }),
);
const hitSchema = z.object({
  id: z.string(),
  type: z.string(),
  name: z.string(),
  score: z.number(),
  snippet: z.string(),
});

function spaceOf(name: string, call: Call): Promise<Space> {
  return readableSpace(call.system.store.db, call.space, name);
}

/** A call may ask for as much work as a cell may, and the work ends when its caller goes away. */
function storeFor({ system: { store, work, config }, space, signal }: Call): Store {
  return meteredStore(store, work.begin(space, signal, tankOf(config.limits.fuel)));
}

function write<Result>(
  target: { space: string; timezone?: string },
  { system, caller, space }: Call,
  work: (writer: Writer) => Promise<Result>,
): Promise<Result> {
  const terms = { origin: `token:${caller.token.name}`, timezone: target.timezone ?? system.config.timezone };
  return writeDraft({
    // A save that has arrived whole is made, also if its sender has closed the page since.
    store: meteredStore(system.store, system.work.begin(space)),
    owner: space,
    space: (db) => writableSpace(db, space, target.space),
    prepare: (draft) =>
      work(new Writer(draft, { ...terms, clientId: system.clientIdOf(draft.space), now: Date.now() })),
  });
}

export const types = defineOperation({
  name: "spaces.types",
  summary: "List the types of a space",
  http: "GET /spaces/:space/types",
  access: "read",
  args: ["space"],
  input: strict({ space }),
  output: z.array(objectTypeSchema),
  run: async ({ space }, call) => listTypes(call.system.store.db, (await spaceOf(space, call)).id),
});

export const putType = defineOperation({
  name: "spaces.putType",
  summary: "Define a type, or add to it",
  http: "POST /spaces/:space/types",
  access: "run",
  stores: true,
  args: ["space"],
  input: strict({ space, ...typeSchema.shape }),
  output: objectTypeSchema,
  run: ({ space, ...type }, call) => write({ space }, call, (writer) => writer.putType(type)),
});

export const removeType = defineOperation({
  name: "spaces.removeType",
  summary: "Remove a type, a property or an option that no object uses. Deleted objects count",
  http: "DELETE /spaces/:space/types/:type",
  access: "run",
  args: ["space", "type"],
  input: strict({
    space,
    type: xKeySchema,
    property: xKeySchema.optional().describe("Removes only this."),
    option: z.string().max(200).optional().describe("Removes only this of the property's options."),
  }).refine(
    ({ property, option }) => option === undefined || property !== undefined,
    '"option" goes with "property"',
  ),
  run: ({ space, type, property, option }, call) =>
    write({ space }, call, (writer) => removeUnused(writer, type, property, option)),
});

export const query = defineOperation({
  name: "spaces.query",
  summary: "Get a page of objects",
  http: "POST /spaces/:space/query",
  access: "read",
  hasJson: true,
  args: ["space"],
  input: strict({ space, ...querySchema.shape }),
  output: z.object({ objects: z.array(objectSchema), hasMore: z.boolean(), cursor: z.string().optional() }),
  run: async ({ space, ...query }, call) =>
    queryObjects(storeFor(call), (await spaceOf(space, call)).id, query, call.system.config.timezone),
});

export const aggregate = defineOperation({
  name: "spaces.aggregate",
  summary: "Count and sum objects, by groups",
  http: "POST /spaces/:space/aggregate",
  access: "read",
  hasJson: true,
  args: ["space"],
  input: strict({ space, ...aggregateSchema.shape }),
  output: z.array(z.record(z.string(), json)),
  run: async ({ space, ...query }, call) =>
    aggregateObjects(storeFor(call), (await spaceOf(space, call)).id, query, call.system.config.timezone),
});

export const search = defineOperation({
  name: "spaces.search",
  summary: "Search objects by words and by meaning",
  http: "POST /spaces/:space/search",
  // A search brings the index up to date, and may call a model.
  access: "run",
  args: ["space", "query"],
  input: strict({
    space,
    query: z.string(),
    type: z.string().optional(),
    limit: z
      .int()
      .min(1)
      .max(MAX_HITS, `a search gives at most ${grouped(MAX_HITS)} hits`)
      .optional(),
  }),
  output: z.object({ hits: z.array(hitSchema), notice: z.string().optional() }),
  async run({ space, ...search }, call) {
    const { store, search: index, work } = call.system;
    const terms = { ...search, work: work.begin(call.space, call.signal) };
    return searchObjects({ db: store.db, index }, await spaceOf(space, call), terms);
  },
});

export const change = defineOperation({
  name: "spaces.change",
  summary: "Create, change and delete objects: all of the operations or none",
  http: "POST /spaces/:space/changes",
  access: "run",
  stores: true,
  hasJson: true,
  args: ["space", "operations"],
  input: strict({
    space,
    operations: z.array(operationSchema).max(MAX_OPERATIONS),
    timezone: timeZoneSchema.optional().describe("For times with no offset. Absent: the configured one."),
  }),
  output: z.array(objectSchema),
  run: (input, call) => write(input, call, (writer) => writer.applyAll(input.operations)),
});

export const get = defineOperation({
  name: "spaces.get",
  summary: "Get an object, with its markdown",
  http: "GET /spaces/:space/objects/:id",
  access: "read",
  args: ["space", "id"],
  input: strict({ space, id }),
  output: objectSchema,
  run: async ({ space, id }, call) =>
    objectOf(await getRow(call.system.store.db, (await spaceOf(space, call)).id, id)),
});

export const merge = defineOperation({
  name: "spaces.merge",
  summary: "Apply the changes from base to markdown, and keep those that others have made since base",
  http: "POST /spaces/:space/objects/:id/merge",
  access: "run",
  stores: true,
  args: ["space", "id"],
  input: strict({
    space,
    id,
    base: markdownSchema,
    markdown: markdownSchema,
    key: z.string().min(1).max(200).optional().describe("A save that comes again with its key does nothing."),
  }),
  output: z.object({
    markdown: z.string(),
    conflicts: z
      .int()
      .describe("The passages that both changed, which now have both versions between marks."),
  }),
  run: ({ space, id, ...edit }, call) => write({ space }, call, (writer) => mergeEdit(writer, id, edit)),
});

export const links = defineOperation({
  name: "spaces.links",
  summary: "List an object's links, and the objects that link to it",
  http: "GET /spaces/:space/objects/:id/links",
  access: "read",
  args: ["space", "id"],
  input: strict({ space, id }),
  output: z.object({
    links: linksSchema,
    backlinks: linksSchema,
    targets: z
      .array(z.object({ target: z.string(), id: z.string() }))
      .describe("Where each link leads, by its path or name without a heading or `.md`."),
  }),
  async run({ space, id }, call) {
    const row = await getRow(call.system.store.db, (await spaceOf(space, call)).id, id);
    const store = storeFor(call);
    const targets: { target: string; id: string }[] = [];
    const links = await linksFrom(store, row, (target, id) => targets.push({ target, id }));
    return { links, backlinks: await linksTo(store, row), targets };
  },
});

export const attach = defineOperation({
  name: "spaces.attach",
  summary: "Attach an uploaded file to an object",
  http: "PUT /spaces/:space/objects/:id/files/:filename",
  access: "run",
  stores: true,
  isInner: true,
  input: z.object({ space, id, filename: fileName, ...storedFileSchema.shape }),
  async run({ space, id, filename, ...file }, call) {
    await write({ space }, call, async (writer) => {
      await requireFileFor(writer.draft, call.space, file);
      await writer.attach(id, filename, new FileReference(file));
    });
  },
});

export const detach = defineOperation({
  name: "spaces.detach",
  summary: "Take a file off an object",
  http: "DELETE /spaces/:space/objects/:id/files/:filename",
  access: "run",
  args: ["space", "id", "filename"],
  input: strict({ space, id, filename: fileName }),
  async run({ space, id, filename }, call) {
    await write({ space }, call, (writer) => writer.attach(id, filename, undefined));
  },
});
