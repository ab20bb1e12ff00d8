import { Command as Commander } from "commander";
import type { Invocation } from "./invocation.ts";
import type { ExitStatus } from "./output.ts";

/** Gets the command's arguments, and then its flags. One that returns no status has succeeded. */
type Body = (cli: Invocation, ...given: never[]) => Promise<ExitStatus> | Promise<void>;

/** A command's declaration. Parsing only chooses one, and `runCli` then calls its body. */
export class Command extends Commander {
  body: Body | undefined;

  override createCommand(name?: string): Command {
    return new Command(name);
  }

  does(body: Body): this {
    this.body = body;
    // Commander shows the help of a group that has no action.
    return this.action(() => {});
  }
}
