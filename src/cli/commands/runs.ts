import { InvalidArgumentError } from "commander";
import type { ResumeOptions } from "../../api/portable/link.ts";
import { grouped } from "../../base/measure.ts";
import type { RunResult } from "../../runs/results/result.ts";
import type { Command } from "../command.ts";
import { parseJson, withOutFlag } from "../flags.ts";
import { filesOfTurn, saveFiles } from "../given-files.ts";
import type { Invocation } from "../invocation.ts";
import { EXIT, type ExitStatus, exitOf } from "../output.ts";
import { asOwner } from "../spaces.ts";
import { TurnView } from "../views/turn.ts";
import { renderUndo } from "../views/undo.ts";

interface AnswerFlags {
  always?: boolean;
  alwaysInSpace?: boolean;
  by?: string;
  value?: { value: unknown };
  refuse?: boolean;
  reason?: string;
  out?: string;
}

export function addRuns(program: Command): void {
  const interrupts = program.command("interrupts").description("see and answer what runs wait for");
  interrupts.command("ls").description("list the open interrupts").does(listInterrupts);
  withOutFlag(interrupts.command("resolve"))
    .description("approve interrupts, and go on with their runs")
    .argument("<id...>")
    .option("--always", "approve this tool or host for the rest of the chat")
    .option("--always-in-space", "approve this host in the whole working space")
    .option("--by <name>", "who answers, for the trace")
    .option("--value <json>", "the answers to a form, or the result of a client's tool", parseJson)
    .option("--refuse", "refuse instead: the call fails, and the cell can catch that")
    .option("--reason <text>", "told to the cell with a refusal")
    .does(resolve);
  withOutFlag(program.command("resume"))
    .description("go on with a run, or with all whose process died or whose wait is over")
    .argument("[run]", "its id")
    .does((cli, runId?: string) => (runId === undefined ? resumeDue(cli) : resume(cli, runId)));
  program
    .command("cancel")
    .description("end a run and its children, in whichever process they are")
    .argument("<run>", "its id")
    .does(cancel);
  program
    .command("undo")
    .description("take back what a turn or a cell wrote; later edits by others stay")
    .argument("<run>", "its id")
    .option("--dry-run", "show what it would do, and change nothing")
    .does(undo);
  program
    .command("gc")
    .description("remove old traces, and the images and files that nothing needs")
    .option("--days <n>", "keep the runs of this many days (default: retention.days, else 30)", days)
    .does(collectGarbage);
}

async function listInterrupts(cli: Invocation): Promise<void> {
  const runtime = await cli.runtime();
  cli.printList(
    await runtime.interrupts(),
    ["ID", "KIND", "RUN", "CALL"],
    ({ id, kind, runId, tool, input }) => [id, kind, runId, `${tool}(${JSON.stringify(input)})`],
    "Nothing waits for an answer.",
  );
}

async function resolve(cli: Invocation, ids: string[], flags: AnswerFlags): Promise<ExitStatus> {
  const { refuse, value, alwaysInSpace, out: _, ...given } = flags;
  const answer = alwaysInSpace ? { ...given, always: "space" as const } : given;
  if (answer.reason !== undefined && !refuse) cli.refuse("--reason goes with --refuse");
  if (refuse && (answer.always || value)) cli.refuse("--refuse takes only --reason and --by");
  const answers = ids.map((id) => ({ id, approved: !refuse, ...answer, ...value }));
  const runtime = await cli.runtime();
  return goOn(cli, async (options) => {
    const results = await runtime.resolveAll(answers, options);
    for (const { runId, status } of results.slice(0, -1)) cli.log(`${runId}  ${status}`);
    return results.at(-1) as RunResult;
  });
}

async function resume(cli: Invocation, runId: string): Promise<ExitStatus> {
  const runtime = await cli.runtime();
  return goOn(cli, (options) => runtime.resume(runId, options));
}

async function resumeDue(cli: Invocation): Promise<ExitStatus> {
  const [{ store }, runtime] = [await cli.system(), await cli.runtime()];
  const { dueRoots } = await import("../../runs/scheduling/scheduler.ts");
  const results: RunResult[] = [];
  for (const id of await dueRoots(store.db)) {
    if (cli.signal.aborted) break;
    const result = await runtime.resume(id, { signal: cli.signal });
    results.push(result);
    if (!cli.json) cli.print(`${id}  ${result.status}`);
  }
  cli.confirm(results, results.length === 0 ? "No run is due." : undefined);
  return results.map(exitOf).find((status) => status !== EXIT.done) ?? EXIT.done;
}

/** Shows a run that goes on as the command that began it would have. */
export async function goOn(
  cli: Invocation,
  start: (options: ResumeOptions) => Promise<RunResult>,
): Promise<ExitStatus> {
  const runtime = await cli.runtime();
  const view = new TurnView(cli);
  const result = await start({ signal: cli.signal, onEvent: view.show.bind(view) }).finally(() =>
    view.pause(),
  );
  const { kind, space } = await runtime.trace(result.runId);
  await saveFiles(cli, asOwner(runtime, space), kind === "turn" ? filesOfTurn(result) : result.files);
  if (cli.json || kind !== "turn") return cli.printResult(result);
  view.end(result);
  return exitOf(result);
}

async function cancel(cli: Invocation, runId: string): Promise<void> {
  const runtime = await cli.runtime();
  const result = await runtime.cancel(runId);
  const wasCancelled = result.status === "error" && result.error.code === "cancelled";
  cli.answer(result, wasCancelled ? result.digest : `Run ${runId} had already ended.`);
}

async function undo(cli: Invocation, runId: string, flags: { dryRun?: boolean }): Promise<void> {
  cli.needsThread = !flags.dryRun;
  const report = await (await cli.runtime()).undo(runId, flags);
  cli.answer(report, renderUndo(report));
}

async function collectGarbage(cli: Invocation, flags: { days?: number }): Promise<void> {
  const runtime = await cli.runtime();
  const report = await runtime.gc(flags);
  const { bytes, ...counts } = report;
  const removed = Object.entries(counts).map(([what, count]) => `${what}: ${grouped(count)}`);
  cli.answer(report, `Removed ${removed.join(", ")}, bytes of blobs: ${grouped(bytes)}.`);
}

function days(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Expected a number of days, 0 or more.");
}
