import { WORKING_SPACE } from "../../catalog/entries.ts";
import { isQuickToParse } from "../../language/cell/quick.ts";
import type { Command } from "../command.ts";
import { type LimitFlags, parseJson, withLimitFlags, withOutFlag, withSpaceFlag } from "../flags.ts";
import { saveFiles } from "../given-files.ts";
import { readText } from "../input.ts";
import type { Invocation } from "../invocation.ts";
import type { ExitStatus } from "../output.ts";
import { workspaceOf } from "../spaces.ts";
import { withActivity } from "../views/activity.ts";

interface CellFlags extends LimitFlags {
  eval?: string;
  kernel?: string;
  space?: string;
  out?: string;
}

interface RunFlags extends LimitFlags {
  args?: { value: unknown };
  space?: string;
  out?: string;
}

export function addCells(program: Command): void {
  withLimitFlags(withOutFlag(withSpaceFlag(program.command("cell"))))
    .description("run one cell; on a terminal with no input, open a REPL")
    .argument("[file]", 'a file with the code, or "-" for standard input')
    .option("-e, --eval <code>", "the code itself")
    .option("--kernel <name>", "a named kernel, which keeps its variables")
    .does(cell);
  withLimitFlags(withOutFlag(withSpaceFlag(program.command("run"))))
    .description("run a program's main")
    .argument("<spec>", "name@vN or alias:name@vN")
    .option("--args <json>", "the argument of main (default: {})", parseJson)
    .does(run);
}

async function cell(cli: Invocation, file: string | undefined, flags: CellFlags): Promise<ExitStatus> {
  const { eval: given, kernel: name, space = WORKING_SPACE, out: _, ...limits } = flags;
  if (file !== undefined && given !== undefined) cli.refuse("give a file or -e, not both");
  const isRepl = file === undefined && given === undefined && cli.io.stdin.isTTY;
  const code = isRepl ? undefined : (given ?? (await readText(cli, file ?? "-")));
  cli.needsThread = code === undefined || !isQuickToParse(code) || /\b(use|help)\(/.test(code);
  const workspace = await workspaceOf(cli);
  const kernel = await workspace.kernel(name);
  try {
    if (code === undefined)
      return await (await import("../terminal/repl.ts")).repl(cli, workspace, kernel, limits, {
        space,
        kernel: name,
      });
    const result = await withActivity(cli.io, (listeners) =>
      kernel.runCell(code, { ...limits, ...listeners }),
    );
    await saveFiles(cli, workspace, result.files);
    return cli.printResult(result);
  } finally {
    // An open kernel with no name is kept for as long as its process lives. A server that has gone is no failure now.
    await kernel.close().catch(() => {});
  }
}

async function run(
  cli: Invocation,
  spec: string,
  { args, space: _space, out: _out, ...limits }: RunFlags,
): Promise<ExitStatus> {
  cli.needsThread = true;
  const workspace = await workspaceOf(cli);
  const result = await withActivity(cli.io, (listeners) =>
    workspace.run(spec, args?.value, { ...limits, ...listeners }),
  );
  await saveFiles(cli, workspace, result.files);
  return cli.printResult(result);
}
