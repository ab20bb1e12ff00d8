import { z } from "zod";
import { strict } from "../../base/strict.ts";
import { version } from "../../base/version.ts";
import { publishSource } from "../../catalog/deploy.ts";
import type { DeployReport } from "../../catalog/deploy-report.ts";
import { ENTRY_TYPES, type Entry, WORKING_SPACE } from "../../catalog/entries.ts";
import type { CompiledSource } from "../../catalog/source.ts";
import { MAX_FILES } from "../../catalog/source-files.ts";
import { compileFiles, UPLOAD } from "../../catalog/uploaded-source.ts";
import { defineOperation } from "../operation.ts";

const names = z.array(z.string());
const bytes = z.custom<Uint8Array>((given) => given instanceof Uint8Array, "expected bytes");
const base64 = strict({ base64: z.string() }).transform((file) => Buffer.from(file.base64, "base64"));

const filesSchema = z
  .record(z.string(), z.union([z.string(), bytes, base64]))
  .refine((files) => Object.keys(files).length <= MAX_FILES, `expected at most ${MAX_FILES} files`);

const entryShape = z.object({
  type: z.enum(ENTRY_TYPES),
  name: z.string(),
  value: z.object({ sources: z.record(z.string(), z.string()) }),
});
const programShape = z.object({
  entry: z.string(),
  facts: z.object({ doc: z.string(), isTool: z.boolean(), methods: z.array(z.object({ name: z.string() })) }),
  script: z.object({ code: z.string(), mentions: names }),
});

/** It is kept as it came, because an unchanged entry is known by its JSON text. */
const entrySchema = z.custom<Entry>((given) => {
  const type = entryShape.safeParse(given).data?.type;
  return type === "program" ? programShape.safeParse((given as Entry).value).success : type !== undefined;
}, 'expected what "anyrt deploy --url" sends');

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

const compiledSchema = strict({
  version: z.literal(version, `this server has anyrt ${version}; deploy with that version`),
  source: z.string(),
  entries: z.array(entrySchema),
  contents: z.array(bytes),
  warnings: names,
  hasFolders: z.boolean(),
}) satisfies z.ZodType<CompiledSource>;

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
