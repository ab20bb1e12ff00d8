// What a memory may hold, as it is given and as it is stored.

import { z } from "zod";
import { strict } from "../base/strict.ts";
import { storable } from "../base/text.ts";
import type { EdgeType, Memory } from "./types.ts";

export const MAX_TEXT_CHARS = 2000;
/** Of each list. A merge keeps the first. */
export const MAX_LISTED = 100;

export const EDGE_TYPES = [
  "relates_to",
  "supports",
  "contradicts",
  "part_of",
  "caused_by",
  "derived_from",
] as const satisfies EdgeType[];

export const ORIGINS = ["user", "agent", "extraction", "reflection"] as const satisfies Memory["origin"][];

function words(maxChars: number): z.ZodType<string, string> {
  return z
    .string()
    .overwrite((text) => storable(text).trim())
    .min(1, "expected some text")
    .max(maxChars, `expected at most ${maxChars} characters`);
}

/** The length comes first, or all of a list that is far too long would be checked. */
export function listOf<Item, Given>(item: z.ZodType<Item, Given>, most: number): z.ZodType<Item[], Given[]> {
  return z
    .unknown()
    .refine((given) => !Array.isArray(given) || given.length <= most, `expected at most ${most} items`)
    .pipe(z.array(item as z.ZodType<Item>)) as z.ZodType<Item[], Given[]>;
}

export const memoryId = z.string("expected a memory's id").max(200);
export const share = z.number("expected a number from 0 to 1").min(0).max(1);
const labels = listOf(
  words(60).transform((text) => text.toLowerCase()),
  MAX_LISTED,
);

export const edgeSchema = strict({ type: z.enum(EDGE_TYPES), to: memoryId });
export const sourceSchema = strict({ chat: z.string().max(100), turn: z.string().max(200) });

/** What a person may set. */
export const changesSchema = strict({
  text: words(MAX_TEXT_CHARS),
  category: words(40),
  tags: labels,
  confidence: share,
  importance: share,
}).partial();

export const updateSchema = strict({
  ...changesSchema.shape,
  salience: share,
  edges: listOf(edgeSchema, MAX_LISTED),
  sources: listOf(sourceSchema, MAX_LISTED),
}).partial();

/** What a sweep may change beside its mark. An empty context removes it. */
export const sweptChangesSchema = strict({
  context: z
    .string()
    .max(500)
    .transform((text) => storable(text).trim() || null),
  keywords: labels,
  confidence: share,
}).partial();

export const itemSchema = updateSchema.required({ text: true });

export type Update = z.output<typeof updateSchema>;
export type Item = z.output<typeof itemSchema>;

const strings = z.array(z.string()).catch([]);

/**
 * The properties of a memory's object. It may come from another replica, so a wrong one falls back. An edge and a
 * source are each one string, so that the table of values finds a memory by them.
 */
export const storedSchema = z.object({
  text: z.string().catch(""),
  fingerprint: z.string().catch(""),
  category: z.string().catch("fact"),
  tags: strings,
  confidence: share.catch(1),
  importance: share.catch(0.5),
  edges: strings,
  sources: strings,
  origin: z.enum(ORIGINS).catch("agent"),
  context: z.string().optional().catch(undefined),
  keywords: strings,
  supersededBy: z.string().optional().catch(undefined),
  statedAt: z.int().min(0).max(8.64e15).catch(0),
  /** What each sweep has noted, so as not to do its work twice. */
  swept: z.record(z.string(), z.string()).catch({}),
});

export type Stored = z.output<typeof storedSchema>;

export function edgeKey({ type, to }: Memory["edges"][number]): string {
  return `${type} ${to}`;
}

export function edgesOf(keys: string[]): Memory["edges"] {
  return keys.flatMap((key) => {
    const [type, to] = key.split(" ");
    return edgeSchema.safeParse({ type, to }).data ?? [];
  });
}

/** A chat's name has no line break. */
export function sourceKey({ chat, turn }: Memory["sources"][number]): string {
  return `${chat}\n${turn}`;
}

export function sourcesOf(keys: string[]): Memory["sources"] {
  return keys.map((key) => ({
    chat: key.split("\n", 1)[0] as string,
    turn: key.slice(key.indexOf("\n") + 1),
  }));
}
