// The host's code takes and gives the web's `File`, where a kernel and a trace have a reference.

import { FileReference } from "../../base/file-reference.ts";
import type { Effect, EffectContext } from "../effect.ts";
import { HostFiles } from "../files/host-files.ts";
import { undeliverable } from "../undeliverable.ts";
import type { BoundTool } from "./host-tools.ts";
import { accepted } from "./schemas.ts";

/**
 * An input with files in it. Its schema has to see their content, which is loaded only when the call has its
 * turn, so it is checked then. An interrupt shows it as it came.
 */
class Unchecked {
  readonly value: unknown;

  constructor(value: unknown) {
    this.value = value;
  }

  toJSON(): unknown {
    return this.value;
  }
}

export function withFiles(tools: Map<string, BoundTool>): Map<string, BoundTool> {
  function wrap({ effect, schema }: BoundTool): Effect {
    if (!("run" in effect)) return effect;

    const opened = async <Result>(
      given: unknown,
      { space, store, work }: EffectContext,
      use: (input: unknown) => Result,
    ): Promise<Awaited<Result>> => {
      if (!(given instanceof Unchecked)) return await use(given);
      return await work.holding(async (take) => {
        const loaded = await mapFiles(given.value, (file) => {
          take(file.size);
          return new HostFiles(store).load(space, file);
        });
        return await use(await accepted(schema, loaded, work, effect.name));
      });
    };

    const run = async (given: unknown, context: EffectContext): Promise<unknown> => {
      const output = await opened(given, context, (input) => effect.run(input, context));
      const files = new HostFiles(context.store);
      return files.keepAllIn(context.space, output, context.limits.valueBytes).catch(undeliverable);
    };
    const approval: Effect["approval"] = (given, context) =>
      opened(given, context, (input) => effect.approval?.(input, context));

    const complete: Effect["complete"] = (given, context) =>
      holdsFile(given) ? new Unchecked(given) : effect.complete?.(given, context);

    return { ...effect, complete, run, ...(effect.approval && { approval }) };
  }

  return new Map(Array.from(tools, ([name, tool]) => [name, { ...tool, effect: wrap(tool) }]));
}

function isContainer(value: unknown): value is object {
  return typeof value === "object" && value !== null && !(value instanceof Uint8Array);
}

function holdsFile(value: unknown): boolean {
  return value instanceof FileReference || (isContainer(value) && Object.values(value).some(holdsFile));
}

async function mapFiles(value: unknown, load: (file: FileReference) => Promise<File>): Promise<unknown> {
  if (value instanceof FileReference) return load(value);
  if (!isContainer(value)) return value;
  const entries: [string, unknown][] = [];
  for (const [key, item] of Object.entries(value)) entries.push([key, await mapFiles(item, load)]);
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}
