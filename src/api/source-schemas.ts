// A folder's content, as it comes over HTTP.

import { z } from "zod";
import { strict } from "../base/strict.ts";
import { version } from "../base/version.ts";
import { ENTRY_TYPES, type Entry } from "../catalog/entries.ts";
import type { CompiledSource } from "../catalog/source.ts";
import { MAX_FILES } from "../catalog/source-files.ts";

const names = z.array(z.string());
const bytes = z.custom<Uint8Array>((given) => given instanceof Uint8Array, "expected bytes");
const base64 = strict({ base64: z.string() }).transform((file) => Buffer.from(file.base64, "base64"));

export const filesSchema = z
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

export const compiledSchema = strict({
  version: z.literal(version, `this server has anyrt ${version}; deploy with that version`),
  source: z.string(),
  entries: z.array(entrySchema),
  agents: z.record(z.string(), bytes),
  contents: z.array(bytes),
  warnings: names,
  hasFolders: z.boolean(),
}) satisfies z.ZodType<CompiledSource>;
