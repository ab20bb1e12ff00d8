import { existsSync } from "node:fs";
import { grouped } from "../../base/measure.ts";
import type { Command } from "../command.ts";
import { readBytes } from "../input.ts";
import type { Invocation } from "../invocation.ts";
import { EXIT, type ExitStatus } from "../output.ts";
import { indented } from "../text.ts";

export function addReplay(program: Command): void {
  program
    .command("replay")
    .description("run a cell, a program or a turn again from its trace; exits with 1 if it ends differently")
    .argument("<run>", 'its id, or a file from "anyrt trace export"')
    .option("--with <dir>", "use this folder's programs in place of the recorded ones")
    .does(replay);
}

async function replay(cli: Invocation, given: string, flags: { with?: string }): Promise<ExitStatus> {
  if (flags.with !== undefined) await cli.system("--with");
  const runtime = await cli.runtime();
  const isFile = given === "-" || existsSync(cli.path(given)) || !given.startsWith("run_");
  const { MAX_EXPORT_BYTES } = await import("../../runs/replaying/export.ts");
  const run = isFile ? { exported: await readBytes(cli, given, MAX_EXPORT_BYTES) } : given;
  const result = await runtime.replay(run, { with: flags.with && cli.path(flags.with), signal: cli.signal });
  cli.printResult(result);
  const { same, fuel, recorded, notes } = result;
  for (const note of notes) cli.log(note);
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
