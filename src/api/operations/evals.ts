// Evals spend the home's keys on definitions that the caller writes, and cases hold what a chat hides. So all is the owner's.

import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { z } from "zod";
import { askSchema } from "../../agents/turn.ts";
import { builtFile } from "../../base/paths.ts";
import { strict } from "../../base/strict.ts";
import { decodeUtf8 } from "../../base/text.ts";
import type { CaseFiles } from "../../evals/cases/case.ts";
import { caseOfRun } from "../../evals/cases/from-run.ts";
import { EVALS, parseSuite, readCaseFiles } from "../../evals/cases/suite.ts";
import { reportSchema, summarySchema } from "../../evals/reports/report.ts";
import {
  cancelEval,
  listReports,
  readReport,
  readSummary,
  removeReport,
} from "../../evals/reports/stored.ts";
import { startEval } from "../../evals/running/start.ts";
import { ownRun } from "../access.ts";
import { folderNameOf, versionIn } from "../eval-version.ts";
import { defineOperation } from "../operation.ts";
import { compiledSchema, filesSchema } from "../source-schemas.ts";

const EVERYDAY = "everyday";
const PROGRESS = { pollMs: 50, waitMs: 20_000 };

const byId = strict({ id: z.string() });
const suiteName = z.string().regex(/^[^\p{Cc}\p{Cs}]{1,255}$/u, "expected up to 255 characters on one line");
const { model, baseUrl, contextWindow } = askSchema.shape;

const startSchema = strict({
  source: z
    .string()
    .min(1)
    .optional()
    .describe("The folder that holds `evals/`, and the version to test, if any."),
  files: filesSchema.optional().describe("The same by path, in place of a folder."),
  compiled: compiledSchema
    .optional()
    .describe("Beside `files`: the version, as the command line has compiled it."),
  everyday: z.boolean().optional().describe("In place of a folder: the suite that ships with anyrt."),
  target: z
    .string()
    .optional()
    .describe("The space that the version replaces. Absent: the one with most of its names."),
  staged: z
    .string()
    .optional()
    .describe("An overlay whose staged release is under test. The folder gives only the cases."),
  release: z
    .int()
    .min(1)
    .optional()
    .describe("Likewise, a release of `target` by its number: a staged or an older one."),
  suite: suiteName.optional().describe("Evals of one suite are compared. Absent: the folder's name."),
  only: z.array(z.string()).min(1).optional().describe("The names of the cases to run. Absent: all."),
  repeat: z.int().min(1).max(100).default(1).describe("How often each case is run."),
  concurrency: z.int().min(1).max(32).default(4).describe("How many run side by side."),
  model: model.describe(
    "provider/name, in place of the configured one. A judge keeps that, if there is one.",
  ),
  baseUrl,
  contextWindow,
})
  .refine(
    ({ source, files, everyday }) => [source, files, everyday].filter(Boolean).length === 1,
    'give one of "source" (a folder, in the library), "files" and "everyday"',
  )
  .refine(({ compiled, files }) => !compiled || files, '"compiled" goes with "files"')
  .refine(
    ({ everyday, target, staged, release }) => !everyday || !(target ?? staged ?? release),
    "the everyday suite runs on no overlay, so it has no target and no release",
  )
  .refine(
    ({ target, staged, release }) => !staged || !(target ?? release),
    '"staged" names both the target and the release. Give it alone',
  );

export const start = defineOperation({
  name: "evals.start",
  summary: "Start to run the cases in `evals/`. A refusal has every fault, by file and line",
  http: "POST /evals",
  access: "owner",
  hasValues: true,
  maxBodyBytes: "upload",
  local: ["source"],
  input: startSchema,
  output: summarySchema,
  async run(
    { everyday, suite, only, repeat, concurrency, model, baseUrl, contextWindow, ...given },
    { system },
  ) {
    const uploaded = Object.entries(given.files ?? {});
    const isOfCases = ([path]: [string, unknown]): boolean => path.startsWith(`${EVALS}/`);
    const folder = everyday ? fileURLToPath(builtFile(`../suites/${EVERYDAY}`)) : given.source;
    const caseFiles: CaseFiles = folder
      ? await readCaseFiles(folder)
      : new Map(
          uploaded
            .filter(isOfCases)
            .map(([path, content]) => [path.slice(EVALS.length + 1), Buffer.from(content)]),
        );
    const files = Object.fromEntries(uploaded.filter((file) => !isOfCases(file)));
    return startEval(system, {
      ...(await parseSuite(system.store.db, caseFiles, only)),
      suite: suite ?? (everyday ? EVERYDAY : (folderNameOf(given) ?? EVALS)),
      version: everyday ? undefined : await versionIn(system, { ...given, files }),
      ...{ repeat, concurrency, model: { model, baseUrl, contextWindow } },
    });
  },
});

export const progress = defineOperation({
  name: "evals.progress",
  summary: "Get an eval's summary once it has come further or has ended, or after 20 seconds",
  http: "GET /evals/:id/progress",
  access: "owner",
  args: ["id"],
  input: strict({
    id: z.string(),
    after: z.int().min(0).default(0).describe("The `done` that the caller knows."),
  }),
  output: summarySchema,
  async run({ id, after }, { system, signal }) {
    for (const until = Date.now() + PROGRESS.waitMs; ; await sleep(PROGRESS.pollMs)) {
      system.closing.throwIfAborted();
      const summary = await readSummary(system.store.db, id);
      if (summary.status !== "running" || summary.done > after || signal.aborted || Date.now() > until)
        return summary;
    }
  },
});

export const list = defineOperation({
  name: "evals.list",
  summary: "List evals, newest first",
  http: "GET /evals",
  access: "owner",
  input: strict({ suite: suiteName.optional(), limit: z.int().min(1).max(1000).default(20) }),
  output: z.array(summarySchema),
  run: (query, { system }) => listReports(system.store.db, query),
});

export const get = defineOperation({
  name: "evals.get",
  summary: "Get an eval's report",
  http: "GET /evals/:id",
  access: "owner",
  args: ["id"],
  input: byId,
  output: reportSchema,
  run: ({ id }, { system }) => readReport(system.store.db, id),
});

export const cancel = defineOperation({
  name: "evals.cancel",
  summary: "Have an eval stop, in whichever process it runs. Its report keeps the cases that have ended",
  http: "POST /evals/:id/cancel",
  access: "owner",
  args: ["id"],
  input: byId,
  run: ({ id }, { system }) => cancelEval(system.store, id),
});

export const remove = defineOperation({
  name: "evals.remove",
  summary: "Remove an eval's report",
  http: "DELETE /evals/:id",
  access: "owner",
  args: ["id"],
  input: byId,
  run: ({ id }, { system }) => removeReport(system.store, id),
});

export const caseOf = defineOperation({
  name: "evals.caseOf",
  summary: "Make a case of a turn, with its calls answered as they were. It stores nothing",
  http: "GET /runs/:id/case",
  access: "owner",
  args: ["id"],
  input: strict({
    id: z.string(),
    name: z
      .string()
      .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]{0,59}$/u, 'expected up to 60 letters, digits, "_" and "-"')
      .optional()
      .describe("Absent: the first words of the question."),
  }),
  output: z.object({
    name: z.string(),
    files: z
      .record(z.string(), z.union([z.string(), z.object({ base64: z.string() })]))
      .describe("`evals/NAME.yaml` and the files that it names, as `evals.start` takes them."),
    warnings: z.array(z.string()).describe("What the case lacks of the turn."),
  }),
  async run({ id, name }, { system: { store, agents }, caller }) {
    const row = await ownRun(store.db, caller, id);
    const made = await caseOfRun(store.db, row, { name, hostTools: agents.parts.hostTools });
    const files = Array.from(made.files, ([path, bytes]) => [
      `${EVALS}/${path}`,
      (path === `${made.name}.yaml` && decodeUtf8(bytes)) || {
        base64: Buffer.from(bytes).toString("base64"),
      },
    ]);
    return { ...made, files: Object.fromEntries(files) };
  },
});
