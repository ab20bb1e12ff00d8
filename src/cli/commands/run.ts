import type { Command } from "../command.ts";
import { type LimitFlags, parseJson, withLimitFlags, withSpaceFlag } from "../flags.ts";
import type { Invocation } from "../invocation.ts";
import type { ExitStatus } from "../output.ts";
import { workspaceOf } from "../spaces.ts";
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
    .does(run);
}

async function run(cli: Invocation, spec: string, { args, space: _, ...limits }: Flags): Promise<ExitStatus> {
  const workspace = await workspaceOf(cli);
  const result = await withActivity(cli.io, (listeners) =>
    workspace.run(spec, args?.value, { ...limits, ...listeners }),
  );
  return cli.printResult(result);
}
