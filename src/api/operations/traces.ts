import { z } from "zod";
import { DAY_MS } from "../../base/local-time.ts";
import { strict } from "../../base/strict.ts";
import { exportRun } from "../../runs/replaying/export.ts";
import type { RunResult } from "../../runs/results/result.ts";
import { daysKept } from "../../runs/retention/days.ts";
import { removeLeftovers } from "../../runs/retention/leftovers.ts";
import { collectGarbage } from "../../runs/retention/sweep.ts";
import { searchRuns } from "../../runs/stored/finding.ts";
import { storedConclusion } from "../../runs/stored/results.ts";
import { readTrace, summaryOf } from "../../runs/stored/traces.ts";
import type { RunSummary, Trace } from "../../runs/trace/types.ts";
import { ownRun } from "../access.ts";
import { defineOperation } from "../operation.ts";
import { replayExport, replayRun } from "../replay.ts";
import { blob, json, resultSchema, runError, runSchema, time } from "../schemas.ts";

const byId = strict({ id: z.string() });

const entryStatus = z.enum(["open", "ok", "error"]);

const answerEntry = z.object({
  question: z.string(),
  approved: z.boolean(),
  by: z.object({ token: z.string(), name: z.string().optional() }).optional(),
  isStanding: z.boolean().optional().describe('Nobody was asked, because of an earlier "always".'),
  at: time,
});

const traceEntry = z.discriminatedUnion("type", [
  z.object({ type: z.literal("output"), text: z.string() }),
  z.object({
    type: z.literal("span"),
    startedAt: z.string(),
    endedAt: z.string().optional(),
    id: z.int(),
    parent: z.int().optional(),
    name: z.string(),
    kind: z.enum(["getter", "mutator", "setup"]),
    status: entryStatus,
  }),
  z.object({
    type: z.literal("effect"),
    n: z.int().optional(),
    span: z.int().optional(),
    name: z.string(),
    class: z.enum(["read", "mutate"]).optional(),
    input: json.optional(),
    status: entryStatus,
    output: json.optional(),
    error: z.object({ message: z.string(), code: z.string().optional() }).optional(),
    startedAt: time,
    endedAt: time.optional(),
    fuel: z.number(),
    charge: z.number().optional(),
    answers: z.array(answerEntry).optional(),
    childRunId: z.string().optional(),
    childError: runError.optional(),
  }),
]);

const traceSchema: z.ZodType<Trace> = runSchema.extend({
  source: z.string().optional(),
  spec: z.string().optional(),
  args: json.optional(),
  timezone: z.string(),
  releases: z
    .array(z.object({ target: z.string(), number: z.int(), isStaged: z.boolean().optional() }))
    .optional()
    .describe("Those that were live when it loaded programs, or that it tried."),
  entries: z.array(traceEntry),
  result: resultSchema.optional(),
});

const replaySchema = resultSchema.and(
  z.object({
    recorded: resultSchema.describe("The result that the run had."),
    same: z
      .boolean()
      .describe("Whether status, value, output and error are as recorded, and nothing is unjudged."),
    unjudged: z
      .array(z.string())
      .describe("What the folder changes of a prompt, a skill or an agent. Only an eval can judge that."),
    notes: z.array(z.string()).describe("What limits the worth of a replay against edited programs."),
  }),
) satisfies z.ZodType<RunResult>;

const edits = z
  .string()
  .min(1)
  .optional()
  .describe("A folder, as for a deploy. Its programs take the place of the recorded ones of the same name.");

export const list = defineOperation({
  name: "runs",
  summary: "List runs, newest first",
  http: "GET /runs",
  access: "read",
  input: strict({
    limit: z.int().min(1).max(10_000).default(20),
    parentId: z
      .string()
      .optional()
      .describe("Lists this run's children. Absent: the runs that have no parent."),
    before: z.string().optional().describe("For paging: only runs that started before this one."),
    state: z
      .enum(["running", "suspended", "ok", "failed", "stopped"])
      .optional()
      .describe('"failed" also finds a turn with a cell that failed, and no run that was cancelled.'),
    kind: runSchema.shape.kind.optional(),
    query: z.string().max(200).optional().describe("A run's id, or words that are all in its title."),
  }),
  output: z.array<z.ZodType<RunSummary>>(runSchema),
  async run(query, { system: { store, work }, caller, space, signal }) {
    if (query.before !== undefined && caller.only !== undefined) await ownRun(store.db, caller, query.before);
    const found = await searchRuns(store.db, work.begin(space, signal), { ...query, space: caller.only });
    return found.map(summaryOf);
  },
});

export const trace = defineOperation({
  name: "trace",
  summary: "Get a run's trace",
  http: "GET /runs/:id",
  access: "read",
  args: ["id"],
  input: byId,
  output: traceSchema,
  run: async ({ id }, { system: { store }, caller }) =>
    readTrace(store.db, (await ownRun(store.db, caller, id)).id),
});

export const ending = defineOperation({
  name: "ending",
  summary:
    "Get what a result's JSON cannot say: the value as code would write it, or where the error was thrown",
  http: "GET /runs/:id/ending",
  access: "read",
  args: ["id"],
  input: byId,
  output: z.object({
    preview: z
      .string()
      .optional()
      .describe("With NaN, a Map and the like as they were. Absent: it is undefined."),
    isCut: z.boolean().describe("The preview may be only a part of the value."),
    frames: z.array(z.string()).describe('The innermost first, as in "total (sums@v1:4:9)".'),
  }),
  async run({ id }, { system: { store }, caller }) {
    const { ending = {} } = await storedConclusion(store.db, await ownRun(store.db, caller, id));
    return { preview: ending.preview, isCut: ending.kept !== undefined, frames: ending.thrown?.frames ?? [] };
  },
});

export const exportOne = defineOperation({
  name: "exportRun",
  summary:
    "Get a run, with the earlier cells of its kernel, as the text of one file that any home can replay",
  http: "GET /runs/:id/export",
  access: "read",
  gives: "text",
  args: ["id"],
  input: byId,
  output: z.string(),
  run: async ({ id }, { system: { store, runs }, caller }) =>
    exportRun(store.db, runs.history, (await ownRun(store.db, caller, id)).id),
});

export const replay = defineOperation({
  name: "replay",
  summary: "Run a run again from its trace, and change nothing",
  http: "POST /runs/:id/replay",
  access: "run",
  isInner: true,
  countsAsRun: true,
  local: ["with"],
  input: strict({ id: z.string(), with: edits }),
  output: replaySchema,
  async run({ id, with: folder }, { system, caller, signal }) {
    await ownRun(system.store.db, caller, id);
    return replayRun(system, id, { folder, signal });
  },
});

export const replayExported = defineOperation({
  name: "replayExported",
  summary: "Replay an exported run",
  http: "POST /replay",
  // The file brings its own limits.
  access: "owner",
  isInner: true,
  countsAsRun: true,
  takes: "application/octet-stream",
  maxBodyBytes: "upload",
  local: ["with"],
  input: strict({ content: blob, with: edits }),
  output: replaySchema,
  run: async ({ content, with: folder }, { system, signal }) =>
    replayExport(system, new Uint8Array(await content.arrayBuffer()), { folder, signal }),
});

export const gc = defineOperation({
  name: "gc",
  summary: "Remove old traces, and whatever nothing needs any more",
  http: "POST /gc",
  access: "owner",
  input: strict({
    days: z.number().min(0).optional().describe("Runs that ended longer ago go. Absent: as configured."),
  }),
  output: z.object({ runs: z.int(), kernels: z.int(), images: z.int(), files: z.int(), bytes: z.int() }),
  async run({ days }, { system: { store, runs, config, kernels, closing } }) {
    const kept = days ?? (await daysKept(store.db, config.retention));
    // History is cut only at a stored image.
    await runs.checkpoints.flush();
    await runs.forks.settle({ madeBy: Date.now() - kept * DAY_MS });
    const report = await collectGarbage(store, kept, kernels.engine.tag);
    await removeLeftovers(store, closing);
    return report;
  },
});
