import { z } from "zod";
import { strict } from "../../base/strict.ts";
import { publishSource } from "../../catalog/deploy.ts";
import type { DeployReport } from "../../catalog/deploy-report.ts";
import { WORKING_SPACE } from "../../catalog/entries.ts";
import { compileFiles, UPLOAD } from "../../catalog/uploaded-source.ts";
import { defineOperation } from "../operation.ts";
import { compiledSchema, filesSchema } from "../source-schemas.ts";

const names = z.array(z.string());

const reportSchema: z.ZodType<DeployReport> = z
  .object({
    target: z.string(),
    dryRun: z.boolean(),
    added: names,
    updated: names,
    unchanged: names,
    removed: names,
    warnings: names,
  })
  .meta({ id: "DeployReport" });

export const deploy = defineOperation({
  name: "deploy",
  summary:
    "Publish programs, skills and a README: all or nothing. A refusal has every fault, by file and line",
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
      .describe("The folder that holds `programs/`, `skills/` and `README.md`."),
    files: filesSchema
      .optional()
      .describe("The same by path, in place of a folder. These programs can import no package."),
    compiled: compiledSchema.optional().describe("What the command line of the same version has compiled."),
    target: z.string().describe("The working space, or an overlay's alias. A new name becomes an overlay."),
    dryRun: z.boolean().optional().describe("Validate and report, and write nothing."),
    prune: z.boolean().optional().describe("Remove from the target what the source no longer has."),
  }).refine(
    ({ source, files, compiled }) =>
      [source, files, compiled].filter((given) => given !== undefined).length === 1,
    'give one of "source" (a folder, in the library) and "files"',
  ),
  output: reportSchema,
  async run({ source, files = {}, compiled, ...terms }, { system: { store, catalog } }) {
    if (source !== undefined) return catalog.deploy({ ...terms, source });
    const content = compiled ?? (await compileFiles(files, catalog.compile));
    const view = await catalog.view(WORKING_SPACE);
    return publishSource(store, view, content, { ...terms, source: compiled?.source ?? UPLOAD });
  },
});
