import { z } from "zod";
import { newMemorySchema } from "../../api/memories.ts";
import { strict } from "../../base/strict.ts";
import { changesSchema, edgeSchema, ORIGINS, sourceSchema } from "../../memory/fields.ts";
import { importSchema } from "../../memory/import.ts";
import type { ChatImport, Memory, MemoryPage } from "../../memory/types.ts";
import { defineRoute, type Route } from "../route.ts";

const byId = z.object({ id: z.string() });
const place = strict({ space: z.string().optional().describe("Absent: the working space.") });

const memorySchema = z.object({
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
}) satisfies z.ZodType<Memory>;

const turnSchema = z.object({
  id: z.union([z.string(), z.number()]),
  speaker: z.string(),
  text: z.string(),
  at: z.union([z.string(), z.number()]).describe("ISO text, or milliseconds."),
});

/** The import checks each turn, in slices. Here all would be checked in one stretch. */
const turnsSchema = z
  .custom<ChatImport["turns"]>(Array.isArray, "expected a list of turns")
  .meta({ type: "array", items: { ...z.toJSONSchema(turnSchema, { io: "input" }), $schema: undefined } });

const pageSchema = z.object({
  memories: z.array(memorySchema),
  cursor: z.string().optional(),
  notice: z.string().optional(),
}) satisfies z.ZodType<MemoryPage>;

export function memoryRoutes(): Route[] {
  return [
    defineRoute({
      method: "GET",
      path: "/memories",
      summary: "List memories, the newest first, or search them",
      access: "read",
      query: strict({
        ...place.shape,
        query: z.string().optional(),
        superseded: z.stringbool().optional(),
        limit: z.coerce.number().optional(),
        cursor: z.string().optional(),
      }),
      reply: pageSchema,
      handle: ({ workspace, query }) => workspace.memories.list(query),
    }),
    defineRoute({
      method: "POST",
      path: "/memories",
      summary: "Add a memory",
      access: "run",
      query: place,
      body: newMemorySchema,
      reply: memorySchema,
      handle: ({ workspace, query, body }) => workspace.memories.add(body, query),
    }),
    defineRoute({
      method: "GET",
      path: "/memories/:id",
      summary: "A memory",
      access: "read",
      params: byId,
      query: place,
      reply: memorySchema,
      handle: ({ workspace, params, query }) => workspace.memories.get(params.id, query),
    }),
    defineRoute({
      method: "PUT",
      path: "/memories/:id",
      summary: "Change a memory. A new text makes a new one, which supersedes it",
      access: "run",
      params: byId,
      query: place,
      body: changesSchema,
      reply: memorySchema,
      handle: ({ workspace, params, query, body }) => workspace.memories.update(params.id, body, query),
    }),
    defineRoute({
      method: "DELETE",
      path: "/memories/:id",
      summary: "Forget a memory, with its earlier versions and the insights drawn from it",
      access: "run",
      params: byId,
      query: place,
      reply: z.object({ forgotten: z.array(z.string()) }),
      handle: ({ workspace, params, query }) => workspace.memories.forget(params.id, query),
    }),
    defineRoute({
      method: "POST",
      path: "/chats/:chat/import",
      summary: "Add turns from elsewhere to a chat",
      access: "run",
      params: importSchema.pick({ chat: true }),
      body: strict({ turns: turnsSchema }),
      reply: z.object({ added: z.int(), skipped: z.int() }),
      handle: ({ workspace, params, body }) => workspace.importChat({ ...params, ...body }),
    }),
  ];
}
