import type { Command } from "commander";
import { readText } from "../input.ts";
import { type LimitFlags, withLimitFlags, withRuntime, withSpaceFlag, workspaceOf } from "../invocation.ts";
import { printResult } from "../output.ts";
import { withActivity } from "../views/activity.ts";

interface Flags extends LimitFlags {
  eval?: string;
  kernel?: string;
  space?: string;
}

export function addCell(program: Command): void {
  withLimitFlags(withSpaceFlag(program.command("cell")))
    .description("run one cell; on a terminal with no input, open a REPL")
    .argument("[file]", 'a file with the code, or "-" for standard input')
    .option("-e, --eval <code>", "the code itself")
    .option("--kernel <name>", "a named kernel, which keeps its variables")
    .action(cell);
}

async function cell(file: string | undefined, flags: Flags, command: Command): Promise<void> {
  const { eval: given, kernel: name, space, ...limits } = flags;
  if (file !== undefined && given !== undefined) command.error("error: give a file or -e, not both");
  const isRepl = file === undefined && given === undefined && process.stdin.isTTY;
  const code = isRepl ? undefined : (given ?? (await readText(file ?? "-")));
  await withRuntime(command, async (invocation) => {
    const { json, signal } = invocation;
    const workspace = await workspaceOf(invocation, space);
    const kernel = await workspace.kernel(name);
    if (code === undefined)
      return (await import("../terminal/repl.ts")).repl(invocation, workspace, kernel, limits);
    return printResult(
      await withActivity((onEvent) => kernel.runCell(code, { ...limits, signal, onEvent })),
      json,
    );
  });
}
