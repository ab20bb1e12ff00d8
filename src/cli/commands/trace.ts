import { writeFile } from "node:fs/promises";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { grouped } from "../../base/measure.ts";
import type { Command } from "../command.ts";
import { wholeNumber } from "../flags.ts";
import type { Invocation } from "../invocation.ts";
import { renderTrace } from "../views/trace.ts";

interface ListFlags {
  limit?: number;
  parent?: string;
  before?: string;
}

export function addTrace(program: Command): void {
  const trace = program.command("trace").description("list and read runs");
  trace
    .command("ls")
    .description("list runs, newest first")
    .option("--limit <n>", "how many (default: 20)", wholeNumber)
    .option("--parent <run>", "list this run's children, such as a turn's cells")
    .option("--before <run>", "list the runs that started before this one")
    .does(list);
  trace
    .command("show")
    .description("show a run's code, spans, effects and result")
    .argument("<run>", "its id")
    .option("--full", "show inputs and outputs whole")
    .does(show);
  trace
    .command("export")
    .description('write a run to one file, which "anyrt replay" takes in any home')
    .argument("<run>", "its id")
    .option("--out <file>", "the file (default: standard output)")
    .does(exportRun);
}

async function list(cli: Invocation, { parent, ...query }: ListFlags): Promise<void> {
  const runtime = await cli.runtime();
  cli.printList(
    await runtime.runs({ ...query, parentId: parent }),
    ["RUN", "STARTED", "KIND", "STATUS", "FUEL", "TITLE"],
    (run) => [
      run.runId,
      run.startedAt.replace(/\.\d+/, ""),
      run.kind,
      run.status,
      grouped(run.fuel),
      run.title,
    ],
    'No runs. Try: anyrt cell -e "1 + 1"',
  );
}

async function show(cli: Invocation, runId: string, { full = false }: { full?: boolean }): Promise<void> {
  const runtime = await cli.runtime();
  const trace = await runtime.trace(runId);
  if (cli.json) cli.printJson(trace);
  else cli.print(renderTrace(trace, full));
}

async function exportRun(cli: Invocation, runId: string, { out }: { out?: string }): Promise<void> {
  const runtime = await cli.runtime();
  const text = await runtime.exportRun(runId);
  if (out === undefined) return cli.print(text);
  await writeFile(cli.path(out), text).catch((cause: unknown) => {
    throw new AnyrtError("unwritable_file", `Cannot write ${out}: ${messageOf(cause)}.`, { cause });
  });
}
