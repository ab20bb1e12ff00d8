import type { Command } from "commander";
import { grouped } from "../../base/measure.ts";
import type { RunSummary } from "../../runs/trace/types.ts";
import { wholeNumber, withRuntime } from "../invocation.ts";
import { EXIT, log, print, printJson, table, writeOutput } from "../output.ts";
import { renderTrace } from "../views/trace.ts";

export function addTrace(program: Command): void {
  const trace = program.command("trace").description("list and read runs");
  trace
    .command("ls")
    .description("list runs, newest first")
    .option("--limit <n>", "how many (default: 20)", wholeNumber)
    .option("--parent <run>", "list this run's children, such as a turn's cells")
    .option("--before <run>", "list the runs that started before this one")
    .action(({ parent, ...query }: { limit?: number; parent?: string; before?: string }, command: Command) =>
      withRuntime(command, async ({ runtime, json }) => {
        const runs = await runtime.runs({ ...query, parentId: parent });
        if (json) printJson(runs);
        else if (runs.length === 0) log('No runs. Try: anyrt cell -e "1 + 1"');
        else print(table([["RUN", "STARTED", "KIND", "STATUS", "FUEL", "TITLE"], ...runs.map(rowOf)]));
        return EXIT.done;
      }),
    );
  trace
    .command("show")
    .description("show a run's code, spans, effects and result")
    .argument("<run>", "its id")
    .option("--full", "show inputs and outputs whole")
    .action((runId: string, { full = false }: { full?: boolean }, command: Command) =>
      withRuntime(command, async ({ runtime, json }) => {
        const shown = await runtime.trace(runId);
        if (json) printJson(shown);
        else print(renderTrace(shown, full));
        return EXIT.done;
      }),
    );
  trace
    .command("export")
    .description('write a run to one file, which "anyrt replay" takes in any home')
    .argument("<run>", "its id")
    .option("--out <file>", "the file (default: standard output)")
    .action((runId: string, { out }: { out?: string }, command: Command) =>
      withRuntime(command, async ({ runtime }) => {
        const text = await runtime.exportRun(runId);
        if (out === undefined) print(text);
        else await writeOutput(out, text);
        return EXIT.done;
      }),
    );
}

function rowOf({ runId, startedAt, kind, status, fuel, title }: RunSummary): string[] {
  return [runId, startedAt.replace(/\.\d+/, ""), kind, status, grouped(fuel), title];
}
