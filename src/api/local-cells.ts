// The library's cells go straight to their kernel, so that the commonest call loads no operation and keeps its order.

import { parseArgument } from "../base/arguments.ts";
import { orderedId } from "../base/ids.ts";
import { strict } from "../base/strict.ts";
import { kernelId } from "../runs/kernel-id.ts";
import type { Runs } from "../runs/runs.ts";
import { type Caller, principalFor } from "./access.ts";
import { kernelName, parseRunOptions, text } from "./arguments.ts";
import type { Cells } from "./portable/link.ts";

const forkOptions = strict({ after: text.optional() });

export function localCells(runs: Runs, caller: Caller, name: string | undefined): Cells {
  const [{ space }, scope] = [caller, principalFor(caller)];
  const id =
    name === undefined
      ? orderedId("kernel")
      : kernelId(space, parseArgument("kernel name", kernelName, name));
  let isUnused = name === undefined;

  return {
    run(code, options) {
      const task = { kind: "cell", source: parseArgument("code", text, code) } as const;
      const result = runs.start({
        task,
        kernel: { id, name, isUnused },
        space,
        scope,
        ...parseRunOptions(options),
      });
      isUnused = false;
      return result;
    },
    async fork(given, options) {
      const copy = parseArgument("kernel name", kernelName, given);
      const { after } = parseArgument("options", forkOptions, options);
      await runs.forks.fork(id, { id: kernelId(space, copy), space, name: copy }, after);
    },
    close: async () => runs.closeKernel({ id, name }),
  };
}
