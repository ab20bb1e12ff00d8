import { type Command, InvalidArgumentError } from "commander";
import type { ResumeOptions } from "../../api/types.ts";
import { grouped } from "../../base/measure.ts";
import type { RunResult } from "../../runs/results/result.ts";
import { type Invocation, withRuntime } from "../invocation.ts";
import { EXIT, type ExitStatus, exitOf, log, print, printJson, printResult } from "../output.ts";
import { TurnView } from "../views/turn.ts";

export function addRunCommands(program: Command): void {
  program
    .command("resume")
    .description("go on with a run, or with all whose process died or whose wait is over")
    .argument("[run]", "its id")
    .action(resume);
  program
    .command("cancel")
    .description("end a run and its children, in whichever process they are")
    .argument("<run>", "its id")
    .action((runId: string, _flags: object, command: Command) =>
      withRuntime(command, async ({ runtime, json }) => {
        const result = await runtime.cancel(runId);
        const wasCancelled = result.status === "error" && result.error.code === "cancelled";
        if (json) printJson(result);
        else print(wasCancelled ? result.digest : `Run ${runId} had already ended.`);
        return EXIT.done;
      }),
    );
  program
    .command("gc")
    .description("remove old traces, and the images and files that nothing needs")
    .option("--days <n>", "keep the runs of this many days (default: retention.days, else 30)", days)
    .action((flags: { days?: number }, command: Command) =>
      withRuntime(command, async ({ runtime, json }) => {
        const report = await runtime.gc(flags);
        const { bytes, ...counts } = report;
        const removed = Object.entries(counts).map(([what, count]) => `${what}: ${grouped(count)}`);
        if (json) printJson(report);
        else print(`Removed ${removed.join(", ")}, bytes of blobs: ${grouped(bytes)}.`);
        return EXIT.done;
      }),
    );
}

function resume(runId: string | undefined, _flags: object, command: Command): Promise<void> {
  return withRuntime(command, async (invocation) => {
    const { runtime, system, json, signal } = invocation;
    if (runId !== undefined) return goOn(invocation, (options) => runtime.resume(runId, options));
    const { dueRoots } = await import("../../runs/scheduling/scheduler.ts");
    const results = [];
    for (const id of await dueRoots(system.store.db)) {
      if (signal.aborted) break;
      const result = await runtime.resume(id, { signal });
      results.push(result);
      if (!json) print(`${id}  ${result.status}`);
    }
    if (json) printJson(results);
    else if (results.length === 0) log("No run is due.");
    return results.map(exitOf).find((status) => status !== EXIT.done) ?? EXIT.done;
  });
}

/** Shows a run that goes on as the command that began it would have. */
export async function goOn(
  { runtime, json, signal }: Invocation,
  start: (options: ResumeOptions) => Promise<RunResult>,
): Promise<ExitStatus> {
  const view = new TurnView({ progress: true, answer: !json });
  const result = await start({ signal, onEvent: (event) => view.show(event) }).finally(() => view.pause());
  if (json || (await runtime.trace(result.runId)).kind !== "turn") return printResult(result, json);
  view.end(result);
  return exitOf(result);
}

function days(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Expected a number of days, 0 or more.");
}
