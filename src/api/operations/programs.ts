import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { strict } from "../../base/strict.ts";
import { findPlace, type Place, placeOf, storedAt } from "../../catalog/authoring/place.ts";
import {
  diffOf,
  type History,
  readHistory,
  revisionOf,
  summariesOf,
  textOf,
} from "../../catalog/authoring/revisions.ts";
import { remove as removeProgram } from "../../catalog/authoring/save.ts";
import { visiblePrograms } from "../../catalog/view.ts";
import { firstLineOf } from "../../language/listing.ts";
import { entryOf } from "../../language/program/paths.ts";
import { spaceId } from "../../spaces/spaces.ts";
import { localCells } from "../local-cells.ts";
import { type Call, defineOperation } from "../operation.ts";
import { baseRevision, revision, revisionsSchema } from "../schemas.ts";

const spec = z.string().max(1000).describe("`name@vN` or `alias:name@vN`.");

const savedSchema = z.object({
  ok: z.boolean().describe("False: it is saved, and fails to load."),
  saved: z.literal(true),
  objectId: z.string(),
  spec: z.string(),
  revision: z.int(),
  anyTool: z.boolean(),
  probe: z
    .object({ ok: z.boolean(), runId: z.string().optional(), error: z.string().optional() })
    .describe("The trial load in a fresh kernel."),
  hint: z.string().optional().describe("Why it fails to load, and any type errors."),
});

type Saved = z.output<typeof savedSchema>;

async function historyOf(spec: string, { system, space }: Call): Promise<{ place: Place; history: History }> {
  const view = await system.catalog.view(space);
  const place = await findPlace(view, spec);
  return { place, history: await readHistory(view, place) };
}

/** Through `programs@v1`, so that the text is validated and probed like any other save. */
async function saveBy(method: string, values: unknown[], { system, caller }: Call): Promise<Saved> {
  const written = values.map((value) => JSON.stringify(value) ?? "undefined");
  const code = `await use("agent:programs@v1").${method}(${written.join(", ")})`;
  const cells = localCells(system.runs, caller, undefined);
  // A source of the greatest size grows when it is quoted.
  const result = await cells
    .run(code, { sourceBytes: 2 * system.config.limits.sourceBytes })
    .finally(cells.close);
  if (result.status === "ok") return result.value as Saved;
  if (result.status === "suspended") throw new AnyrtError("run_unfinished", result.digest);
  throw new AnyrtError(result.error.thrownCode ?? result.error.code, result.error.message);
}

export const list = defineOperation({
  name: "programs.list",
  summary: "List the programs of the working space and the overlays",
  http: "GET /programs",
  access: "read",
  output: z.array(
    z.object({
      spec: z.string(),
      space: z.string().describe("Empty for the host's tools."),
      anyTool: z.boolean(),
      shadowed: z.boolean().describe("The working space has a program of the same name."),
      unproven: z.boolean().describe("It was saved, and has not loaded without an error since."),
      summary: z.string(),
    }),
  ),
  async run(_, { system: { catalog }, space }) {
    const programs = await visiblePrograms(await catalog.view(space));
    return programs.map(({ name, space = "", facts, shadowed, unproven = false }) => ({
      spec: name,
      space,
      anyTool: facts.isTool,
      shadowed,
      unproven,
      summary: firstLineOf(facts.doc),
    }));
  },
});

export const deleted = defineOperation({
  name: "programs.deleted",
  summary: "List the working space's deleted programs, which can be restored",
  http: "GET /programs/deleted",
  access: "read",
  output: z.array(z.string()),
  async run(_, { system: { store }, space }) {
    const rows = await store.db
      .selectFrom("objects")
      .select("name")
      .where("space_id", "=", spaceId(space))
      .where("type", "=", "program")
      .where("deleted", "=", 1)
      .orderBy("name")
      .execute();
    return rows.map(({ name }) => name);
  },
});

export const get = defineOperation({
  name: "programs.get",
  summary: "Get a program's source",
  http: "GET /programs/:spec",
  access: "read",
  args: ["spec", "revision"],
  input: strict({ spec, revision }),
  output: z.object({
    spec: z.string(),
    space: z.string(),
    revision: z.int(),
    entry: z.string().describe("The path of the main file."),
    source: z.string(),
    files: z
      .record(z.string(), z.string())
      .describe("The other files, with those from `lib/`, by path from the main one."),
    deleted: z.boolean(),
  }),
  async run({ spec, revision }, call) {
    const { place, history } = await historyOf(spec, call);
    return {
      ...textOf(history, revision),
      space: place.space,
      entry: entryOf(revisionOf(history, revision)),
    };
  },
});

export const revisions = defineOperation({
  name: "programs.revisions",
  summary: "List a program's revisions, oldest first",
  http: "GET /programs/:spec/revisions",
  access: "read",
  args: ["spec"],
  input: strict({ spec }),
  output: revisionsSchema,
  run: async ({ spec }, call) => summariesOf((await historyOf(spec, call)).history),
});

export const diff = defineOperation({
  name: "programs.diff",
  summary: "Compare two revisions as a unified diff; by default, show the latest change",
  http: "GET /programs/:spec/diff",
  access: "read",
  args: ["spec", "from", "to"],
  input: strict({ spec, from: revision, to: revision }),
  output: z.object({ spec: z.string(), diff: z.string() }),
  async run({ spec, ...range }, call) {
    const { place, history } = await historyOf(spec, call);
    return { spec: place.name, diff: await diffOf(history, range, call.system.work.begin(call.space)) };
  },
});

export const save = defineOperation({
  name: "programs.save",
  summary: "Save a program in the working space",
  http: "PUT /programs/:spec",
  access: "run",
  stores: true,
  countsAsRun: true,
  args: ["spec", "source"],
  input: strict({ spec, source: z.string(), baseRevision }),
  output: savedSchema,
  async run({ spec, source, baseRevision }, call) {
    const { catalog, store } = call.system;
    const place = placeOf(await catalog.view(call.space), call.space, spec);
    if (baseRevision || (await storedAt(store.db, place)))
      return saveBy("update_program", [place.space, place.name, source, baseRevision], call);
    return saveBy("create_program", [place.space, { name: place.name, source }], call);
  },
});

export const restore = defineOperation({
  name: "programs.restore",
  summary: "Save an earlier revision again; by default, undo the latest change",
  http: "POST /programs/:spec/restore",
  access: "run",
  countsAsRun: true,
  args: ["spec", "revision"],
  input: strict({ spec, revision, baseRevision }),
  output: savedSchema,
  async run({ spec, revision, baseRevision }, call) {
    const place = await findPlace(await call.system.catalog.view(call.space), spec);
    return saveBy("restore_program", [place.space, place.name, revision, baseRevision], call);
  },
});

export const remove = defineOperation({
  name: "programs.remove",
  summary: "Delete a program of the working space, and keep its revisions",
  http: "DELETE /programs/:spec",
  // The program may be a person's shadow of an overlay's, which no cell can remove.
  access: "admin",
  args: ["spec"],
  input: strict({ spec }),
  async run({ spec }, { system: { catalog, store }, space }) {
    const place = await findPlace(await catalog.view(space), spec);
    await store.write(async (tx) => removeProgram(tx, await catalog.view(space, tx), place));
  },
});
