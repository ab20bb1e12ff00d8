// What the effects of memory and history share.

import { z } from "zod";
import type { Agents } from "../agents/agents.ts";
import type { Config } from "../base/config.ts";
import { AnyrtError } from "../base/errors.ts";
import { strict } from "../base/strict.ts";
import { defineEffect, type Effect, type EffectContext } from "../effects/effect.ts";
import { spaceRef } from "../effects/spaces/writes.ts";
import { readableSpace } from "../spaces/access.ts";
import type { SearchIndex } from "../spaces/search/search-index.ts";
import type { Space } from "../spaces/spaces.ts";
import { type Reader, withReader } from "./reader.ts";

export interface MemoryParts {
  search: SearchIndex;
  config: Config;
  agents: Agents;
}

export const queryText = z
  .string("expected the text to search for, after the space")
  .transform((text) => text.slice(0, 10_000));

/** An effect that reads the space that its input names. */
export function reading<Shape extends z.ZodRawShape>(
  name: string,
  shape: Shape,
  read: (
    space: Space,
    input: z.output<z.ZodObject<Shape>>,
    reader: Reader,
    context: EffectContext,
  ) => Promise<unknown>,
): Effect {
  type Input = z.output<z.ZodObject<Shape>> & { space: string };
  return defineEffect({
    name,
    class: "read",
    cost: "metered",
    input: strict({ ...shape, space: spaceRef }) as unknown as z.ZodType<Input>,
    async run(input, context) {
      const space = await readableSpace(context.store.db, context.space, input.space);
      return withReader(context, (reader) => read(space, input, reader, context));
    },
  });
}

/** Which of the three tools an agent declares. The default agent has all, and one that was removed has none. */
export async function toolsOf(
  agents: Agents,
  agent: string | undefined,
): Promise<Record<"memory" | "recall" | "history", boolean>> {
  if (agent === undefined) return { memory: true, recall: true, history: true };
  const loaded = await agents.load(agent).catch((error: unknown) => {
    if (!(error instanceof AnyrtError)) throw error;
  });
  const programs = (await loaded?.authorityOf({ context: {} }))?.programs;
  const has = (name: string): boolean => programs?.has(`${name}@v1`) ?? false;
  return { memory: has("memory"), recall: has("recall"), history: has("history") };
}
