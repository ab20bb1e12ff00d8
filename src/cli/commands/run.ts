import { type Command, InvalidArgumentError } from "commander";
import { messageOf } from "../../base/errors.ts";
import { parseExactly } from "../../base/exact-json.ts";
import { type LimitFlags, withLimitFlags, withRuntime, withSpaceFlag, workspaceOf } from "../invocation.ts";
import { printResult } from "../output.ts";
import { withActivity } from "../views/activity.ts";

interface Flags extends LimitFlags {
  args?: { value: unknown };
  space?: string;
}

export function addRun(program: Command): void {
  withLimitFlags(withSpaceFlag(program.command("run")))
    .description("run a program's main")
    .argument("<spec>", "name@vN or alias:name@vN")
    .option("--args <json>", "the argument of main (default: {})", parseJson)
    .action(run);
}

function run(spec: string, { args, space, ...limits }: Flags, command: Command): Promise<void> {
  return withRuntime(command, async (invocation) => {
    const { json, signal } = invocation;
    const workspace = await workspaceOf(invocation, space);
    const result = await withActivity((onEvent) =>
      workspace.run(spec, args?.value, { ...limits, signal, onEvent }),
    );
    return printResult(result, json);
  });
}

/** Boxed, because commander takes a null for a missing value. */
export function parseJson(text: string): { value: unknown } {
  try {
    return { value: parseExactly(text) };
  } catch (error) {
    throw new InvalidArgumentError(`Expected JSON, as in '{"city": "Oslo"}': ${messageOf(error)}.`);
  }
}
