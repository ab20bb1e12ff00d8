import { existsSync } from "node:fs";
import type { Command } from "commander";
import { grouped } from "../../base/measure.ts";
import { readBytes } from "../input.ts";
import { withRuntime } from "../invocation.ts";
import { EXIT, indented, log, printResult } from "../output.ts";

export function addReplay(program: Command): void {
  program
    .command("replay")
    .description("run a cell, a program or a turn again from its trace; exits with 1 if it ends differently")
    .argument("<run>", 'its id, or a file from "anyrt trace export"')
    .option("--with <dir>", "use this folder's programs in place of the recorded ones")
    .action(replay);
}

function replay(given: string, flags: { with?: string }, command: Command): Promise<void> {
  return withRuntime(command, async ({ runtime, json, signal }) => {
    const isFile = given === "-" || existsSync(given) || !given.startsWith("run_");
    const { MAX_EXPORT_BYTES } = await import("../../runs/trace/export.ts");
    const run = isFile ? { exported: await readBytes(given, MAX_EXPORT_BYTES) } : given;
    const result = await runtime.replay(run, { ...flags, signal });
    printResult(result, json);
    const { same, fuel, recorded, notes } = result;
    for (const note of notes) log(note);
    const burnt = fuel === recorded.fuel ? "as recorded" : `and the recorded run ${grouped(recorded.fuel)}`;
    if (same) log(`The same result as recorded. It burnt ${grouped(fuel)} fuel, ${burnt}.`);
    else
      log(
        `The recorded run made the same effects, and ended differently:\n${indented(recorded.digest, "  ")}`,
      );
    return same ? EXIT.done : EXIT.failed;
  });
}
