import { CommanderError } from "commander";
import type { Command } from "./command.ts";
import { commands } from "./commands.ts";
import { Invocation, type OpenHome } from "./invocation.ts";
import type { Io } from "./io.ts";
import { EXIT, type ExitStatus, Output } from "./output.ts";

/** Runs one command line, such as `["cell", "-e", "1"]`. All that it opened is closed when it returns. */
export async function runCli(args: string[], io: Io, openHome?: OpenHome): Promise<ExitStatus> {
  const program = commands({
    writeOut: (text) => io.stdout.write(text),
    writeErr: (text) => io.stderr.write(text),
    getOutHelpWidth: () => io.stdout.columns as number,
    getErrHelpWidth: () => io.stderr.columns as number,
  });
  let chosen = program;
  program.hook("preAction", (_program, command) => {
    chosen = command as Command;
  });
  let cli: Invocation | undefined;
  try {
    program.parse(args, { from: "user" });
    cli = new Invocation(io, chosen, openHome);
    const given = [...chosen.processedArgs, chosen.opts()] as never[];
    return (await chosen.body?.(cli, ...given).finally(() => cli?.close())) ?? EXIT.done;
  } catch (error) {
    // Commander has printed the help, the version or the mistake.
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
    return (cli ?? new Output(io, false)).printFailure(error);
  }
}
