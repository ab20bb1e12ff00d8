import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { grouped } from "../../base/measure.ts";
import type { Command } from "../command.ts";
import { wholeNumber } from "../flags.ts";
import { readBytes } from "../input.ts";
import type { Invocation } from "../invocation.ts";
import { EXIT, type ExitStatus } from "../output.ts";
import { indented } from "../text.ts";
import { renderTrace } from "../views/trace.ts";

interface ListFlags {
  limit?: number;
  parent?: string;
  before?: string;
}

export function addTraces(program: Command): void {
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
  program
    .command("replay")
    .description("run a cell, a program or a turn again from its trace; exits with 1 if it ends differently")
    .argument("<run>", 'its id, or a file from "anyrt trace export"')
    .option(
      "--with <dir>",
      "use this folder's programs in place of the recorded ones; fails if it changes a prompt",
    )
    .does(replay);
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

async function replay(cli: Invocation, given: string, flags: { with?: string }): Promise<ExitStatus> {
  if (flags.with !== undefined) await cli.system("--with");
  const runtime = await cli.runtime();
  const isFile = given === "-" || existsSync(cli.path(given)) || !given.startsWith("run_");
  const { MAX_EXPORT_BYTES } = await import("../../runs/replaying/export.ts");
  const run = isFile ? { exported: await readBytes(cli, given, MAX_EXPORT_BYTES) } : given;
  const result = await runtime.replay(run, { with: flags.with && cli.path(flags.with), signal: cli.signal });
  cli.printResult(result);
  const { same, fuel, recorded, notes, unjudged } = result;
  for (const note of notes) cli.log(note);
  if (unjudged.length > 0) {
    const changes = unjudged.map((change) => `  ${change}`);
    const why =
      "A replay repeats the model's recorded replies, so it cannot judge what the folder changes of";
    const fix = `To try that with a model, run "anyrt eval". "anyrt eval add ${recorded.runId}" makes a case of a turn.`;
    cli.log([why, ...changes, fix].join("\n"));
    return EXIT.failed;
  }
  if (!same) {
    cli.log(
      `The recorded run made the same effects, and ended differently:\n${indented(recorded.digest, "  ")}`,
    );
    return EXIT.failed;
  }
  const burnt = fuel === recorded.fuel ? "as recorded" : `and the recorded run ${grouped(recorded.fuel)}`;
  cli.log(`The same result as recorded. It burnt ${grouped(fuel)} fuel, ${burnt}.`);
  return EXIT.done;
}
