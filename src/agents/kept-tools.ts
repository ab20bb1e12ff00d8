// A tool can break after it was saved, as when its program is removed. That must not block every later save.

import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { parseYaml } from "../base/yaml.ts";
import type { Db } from "../store/schema.ts";
import { findStored } from "./stored.ts";

type Entry = Record<string, unknown>;

export type Kept = (Entry | undefined)[];

const toolsSchema = z.looseObject({ tools: z.array(z.looseObject({})).nullish() });

function essenceOf({ description: _description, require_approval: _approval, ...rest }: Entry): Entry {
  return rest;
}

/** For each entry as it is `written`, its stored form if the save leaves alone what it leads to. */
export async function keptTools(db: Db, name: string, written: unknown): Promise<Kept> {
  const before = await findStored(db, name);
  const parsed = before && parseYaml(name, Buffer.from(before.source), toolsSchema);
  if (!before || !parsed || "faults" in parsed) return [];
  const olds = (parsed.data.tools ?? []).map(essenceOf);
  const places = new Map(parsed.data.tools?.map((entry, index) => [entry.name, index]));
  return (toolsSchema.parse(written).tools ?? []).map((entry) => {
    const place = places.get(entry.name) ?? -1;
    const isKept = isDeepStrictEqual(olds[place], essenceOf(entry));
    return isKept ? (before.definition.tools as Entry[])[place] : undefined;
  });
}
