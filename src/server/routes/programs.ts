import { z } from "zod";
import { strict } from "../../base/strict.ts";
import type { SavedProgram } from "../../client/types.ts";
import { programsOf } from "../programs.ts";
import { type Caller, defineRoute, type Route, type Service } from "../route.ts";
import { time, whole } from "../schemas.ts";

const bySpec = z.object({ spec: z.string().max(1000) });
const revision = whole(1).optional();
const baseRevision = z
  .int()
  .min(0)
  .optional()
  .describe("The revision that was read, or 0 for none. If the program is at another, the answer is 409.");

const savedSchema = z.object({
  ok: z.boolean(),
  spec: z.string(),
  revision: z.int(),
  anyTool: z.boolean(),
  hint: z.string().optional(),
}) satisfies z.ZodType<SavedProgram>;

export function programRoutes({ system, runQuota }: Service): Route[] {
  function saving({ token }: Caller, save: () => Promise<SavedProgram>): Promise<SavedProgram> {
    const release = runQuota.take(token.name);
    return save().finally(release);
  }

  return [
    defineRoute({
      method: "GET",
      path: "/programs",
      summary: "List the programs of the working space and the overlays",
      access: "read",
      reply: z.array(
        z.object({
          spec: z.string(),
          space: z.string(),
          anyTool: z.boolean(),
          shadowed: z.boolean(),
          unproven: z.boolean(),
          summary: z.string(),
        }),
      ),
      handle: ({ space }) => programsOf(system, space).list(),
    }),
    defineRoute({
      method: "GET",
      path: "/programs/deleted",
      summary: "List the working space's deleted programs, which can be restored",
      access: "read",
      reply: z.array(z.string()),
      handle: ({ space }) => programsOf(system, space).deleted(),
    }),
    defineRoute({
      method: "GET",
      path: "/programs/:spec",
      summary: "Get a program's source",
      access: "read",
      params: bySpec,
      query: strict({ revision }),
      reply: z.object({
        spec: z.string(),
        space: z.string(),
        revision: z.int(),
        entry: z.string(),
        source: z.string(),
        files: z.record(z.string(), z.string()),
        deleted: z.boolean(),
      }),
      handle: ({ space, params, query }) => programsOf(system, space).get(params.spec, query.revision),
    }),
    defineRoute({
      method: "GET",
      path: "/programs/:spec/revisions",
      summary: "List a program's revisions, oldest first",
      access: "read",
      params: bySpec,
      reply: z.array(
        z.object({ revision: z.int(), savedAt: time, runId: z.string().optional(), current: z.boolean() }),
      ),
      handle: ({ space, params }) => programsOf(system, space).revisions(params.spec),
    }),
    defineRoute({
      method: "GET",
      path: "/programs/:spec/diff",
      summary: "Compare two revisions; by default, show the latest change",
      access: "read",
      params: bySpec,
      query: strict({ from: revision, to: revision }),
      reply: z.object({ spec: z.string(), diff: z.string() }),
      handle: ({ space, params, query }) => programsOf(system, space).diff(params.spec, query.from, query.to),
    }),
    defineRoute({
      method: "PUT",
      path: "/programs/:spec",
      summary: "Save a program in the working space",
      access: "run",
      stores: true,
      params: bySpec,
      body: strict({ source: z.string(), baseRevision }),
      reply: savedSchema,
      handle: (call) =>
        saving(call, () =>
          programsOf(system, call.space).save(call.params.spec, call.body.source, call.body),
        ),
    }),
    defineRoute({
      method: "POST",
      path: "/programs/:spec/restore",
      summary: "Save an earlier revision again; by default, undo the latest change",
      access: "run",
      params: bySpec,
      body: strict({ revision: z.int().positive().optional(), baseRevision }),
      reply: savedSchema,
      handle: (call) =>
        saving(call, () =>
          programsOf(system, call.space).restore(call.params.spec, call.body.revision, call.body),
        ),
    }),
    defineRoute({
      method: "DELETE",
      path: "/programs/:spec",
      summary: "Delete a program of the working space, and keep its revisions",
      // It may be a person's shadow of an overlay's program, which no cell can remove.
      access: "admin",
      params: bySpec,
      handle: ({ space, params }) => programsOf(system, space).remove(params.spec),
    }),
  ];
}
