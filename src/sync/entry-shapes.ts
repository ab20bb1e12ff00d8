// The catalog reads its stored values without checking them, so those from another home are checked on arrival.

import { z } from "zod";
import { declarationSchema, hostsSchema } from "../base/connections.ts";
import { fileHash } from "../base/file-reference.ts";
import type { ENTRY_TYPES, Entry } from "../catalog/entries.ts";
import type { MethodFacts } from "../language/program/facts.ts";
import { entryOf, isProgramPath, staysInside } from "../language/program/paths.ts";
import type { Revision } from "../spaces/atomic.ts";

const strings = z.array(z.string());

/** `anyrt programs pull` writes these paths. */
const INSIDE = "expected a path inside its folder";
const path = z.string().refine(staysInside, INSIDE);
const sources = z.record(path, z.string());
/** A program may also have files from lib/. */
const programSources = z.record(z.string(), z.string()).superRefine((files, context) => {
  const entry = entryOf({ sources: files });
  const stray = Object.keys(files).find((file) => !isProgramPath(file, entry));
  if (stray !== undefined) context.addIssue({ code: "custom", path: [stray], message: `${INSIDE} or lib/` });
});

const method: z.ZodType<MethodFacts> = z.object({
  name: z.string(),
  kind: z.enum(["getter", "mutator", "setup"]).optional(),
  isClass: z.boolean().optional(),
  listed: z.boolean(),
  summary: z.string(),
  doc: z.string(),
  signatures: strings,
  detailedSignatures: strings.optional(),
  types: strings,
  members: z.lazy(() => z.array(method)).optional(),
});

type EntryType = (typeof ENTRY_TYPES)[number];

export const ENTRY_SHAPES: { [Type in EntryType]: z.ZodType<(Entry & { type: Type })["value"]> } = {
  program: z.object({
    sources: programSources,
    entry: path,
    facts: z.object({
      doc: z.string(),
      isTool: z.boolean(),
      isBrief: z.literal(true).optional(),
      methods: z.array(method),
      connection: declarationSchema.optional(),
      hosts: hostsSchema.optional(),
    }),
    script: z.object({
      code: z.string(),
      mentions: strings,
      positions: z.object({ maps: strings, sources: strings, astral: z.array(z.tuple([z.int(), z.int()])) }),
    }),
    unproven: z.object({ saveId: z.string(), isTool: z.boolean() }).optional(),
  }),
  agent_skill: z.object({
    sources,
    properties: z.object({ description: z.string() }),
    markdown: z.string(),
    files: z.array(z.object({ name: path, hash: fileHash, type: z.string(), size: z.int().min(0) })),
  }),
  system_skill: z.object({ sources }),
  readme: z.object({ sources }),
};

export const revisionShape: z.ZodType<Revision> = z.object({
  number: z.int().min(1),
  savedAt: z.int().min(0).max(8.64e15),
  runId: z.string().optional(),
  sources: programSources,
});
