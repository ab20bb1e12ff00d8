import { z } from "zod";
import { strict } from "../../base/strict.ts";
import { compileSource } from "../../catalog/source.ts";
import { compileFiles, UPLOAD } from "../../catalog/uploaded-source.ts";
import { deploy as release } from "../../releases/deploy.ts";
import { compareReleases, listReleases } from "../../releases/history.ts";
import type { DeployReport } from "../../releases/report.ts";
import { discardStaged, promote as promoteStaged, rollback as rollBack } from "../../releases/switch.ts";
import { checkTarget } from "../../releases/target.ts";
import { defineOperation } from "../operation.ts";
import { time } from "../schemas.ts";
import { compiledSchema, filesSchema } from "../source-schemas.ts";

const names = z.array(z.string());
const changes = { added: names, updated: names, unchanged: names, removed: names };
const target = z.string().describe("An overlay's alias, or the working space.");
const number = z.int().positive();
const expected = number.optional().describe("Refuse if another one is staged by now.");

const reportSchema: z.ZodType<DeployReport> = z
  .object({
    target: z.string(),
    dryRun: z.boolean(),
    release: z.int().optional(),
    ...changes,
    warnings: names,
  })
  .meta({ id: "DeployReport" });

const switchSchema = z.object({
  target: z.string(),
  release: z.int().describe("The number of the new release."),
  origin: z.int().describe("The release whose content it has."),
  ...changes,
});

export const deploy = defineOperation({
  name: "deploy",
  summary:
    "Release programs, skills, agents and a README: all or nothing. A refusal has every fault, by file and line",
  http: "POST /deploy",
  access: "owner",
  hasValues: true,
  maxBodyBytes: "upload",
  local: ["source"],
  input: strict({
    source: z
      .string()
      .min(1)
      .optional()
      .describe("The folder that holds `programs/`, `skills/`, `agents/` and `README.md`."),
    files: filesSchema
      .optional()
      .describe("The same by path, in place of a folder. These programs can import no package."),
    compiled: compiledSchema.optional().describe("What the command line of the same version has compiled."),
    target: z.string().describe("The working space, or an overlay's alias. A new name becomes an overlay."),
    dryRun: z.boolean().optional().describe("Validate and report, and write nothing."),
    prune: z.boolean().optional().describe("Remove from the target what the source no longer has."),
    stage: z
      .boolean()
      .optional()
      .describe("Only the chats and evals that ask for it get it, until it is promoted."),
  }).refine(
    ({ source, files, compiled }) =>
      [source, files, compiled].filter((given) => given !== undefined).length === 1,
    'give one of "source" (a folder, in the library) and "files"',
  ),
  output: reportSchema,
  async run({ source, files = {}, compiled, ...terms }, { system: { agents, catalog } }) {
    checkTarget(terms.target);
    const content =
      source === undefined
        ? (compiled ?? (await compileFiles(files, catalog.compile)))
        : await compileSource(source, catalog.compile, { readme: true });
    return release(agents, content, { ...terms, source: source ?? compiled?.source ?? UPLOAD });
  },
});

export const rollback = defineOperation({
  name: "rollback",
  summary: "Go back to an earlier release, whole. That is a release too",
  http: "POST /releases/:target/rollback",
  access: "owner",
  input: strict({ target, to: number.optional().describe("Absent: the one that was live before this one.") }),
  output: switchSchema,
  run: ({ target, to }, { system }) => rollBack(system.store, target, to),
});

export const promote = defineOperation({
  name: "promote",
  summary: "Make the staged release live, under a new number",
  http: "POST /releases/:target/promote",
  access: "owner",
  input: strict({ target, release: expected }),
  output: switchSchema,
  run: ({ target, release }, { system }) => promoteStaged(system.store, target, release),
});

export const discard = defineOperation({
  name: "releases.discard",
  summary: "End the staging of a release. The chats that tried it have the live one again",
  http: "DELETE /releases/:target/staged",
  access: "owner",
  args: ["target"],
  input: strict({ target, release: expected }),
  output: z.object({ release: z.int() }),
  run: async ({ target, release }, { system }) => ({
    release: await discardStaged(system.store, target, release),
  }),
});

export const list = defineOperation({
  name: "releases.list",
  summary: "List the releases of each target, newest first, with what each changed",
  http: "GET /releases",
  access: "owner",
  input: strict({
    target: target.optional(),
    limit: number.max(1000).default(20).describe("For each target."),
  }),
  output: z.array(
    z.object({
      target: z.string(),
      number: z.int(),
      kind: z
        .enum(["deploy", "rollback", "promotion", "found"])
        .describe('"found": what was live when another release came, if no release had just that.'),
      state: z
        .enum(["live", "staged", "past", "unused"])
        .describe('"unused": it was staged, and then promoted, replaced or discarded.'),
      origin: z.int().optional().describe("For a rollback or a promotion: the release whose content it has."),
      createdAt: time,
      isKept: z.boolean().describe("Whether its content is still there to compare and to go back to."),
      ...{ added: names, updated: names, removed: names },
    }),
  ),
  run: ({ target, limit }, { system }) => listReleases(system.store.db, target, limit),
});

export const diff = defineOperation({
  name: "releases.diff",
  summary: "Compare two releases",
  http: "GET /releases/:target/diff",
  // A definition holds the setup of its apps.
  access: "owner",
  args: ["target"],
  input: strict({
    target,
    from: number.optional().describe("Absent: the one that was live before `to`."),
    current: z.boolean().optional().describe("In place of `from`: what is live now, with any edits by hand."),
    to: number.optional().describe("Absent: the newest."),
  }),
  output: z.object({
    from: z.int().optional(),
    to: z.int(),
    ...changes,
    diff: z.string().describe("Unified."),
  }),
  run: ({ target, ...numbers }, { system }) => compareReleases(system.store, target, numbers),
});
