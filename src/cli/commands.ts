import { InvalidArgumentError, Option, type OutputConfiguration } from "commander";
import { version } from "../base/version.ts";
import { Command } from "./command.ts";
import { addAgent } from "./commands/agent.ts";
import { addAsk } from "./commands/ask.ts";
import { addAuthoring } from "./commands/authoring.ts";
import { addBackup } from "./commands/backup.ts";
import { addCell } from "./commands/cell.ts";
import { addChat } from "./commands/chat.ts";
import { addConnect } from "./commands/connect.ts";
import { addDeploy } from "./commands/deploy.ts";
import { addDoctor } from "./commands/doctor.ts";
import { addInterrupts } from "./commands/interrupts.ts";
import { addMcp } from "./commands/mcp.ts";
import { addMemory } from "./commands/memory.ts";
import { addPrograms } from "./commands/programs.ts";
import { addPrompt } from "./commands/prompt.ts";
import { addReplay } from "./commands/replay.ts";
import { addRun } from "./commands/run.ts";
import { addRunCommands } from "./commands/runs.ts";
import { addSecrets } from "./commands/secrets.ts";
import { addServe } from "./commands/serve.ts";
import { addSkills } from "./commands/skills.ts";
import { addSpace } from "./commands/space.ts";
import { addTokens } from "./commands/tokens.ts";
import { addTrace } from "./commands/trace.ts";
import { addTriggers } from "./commands/triggers.ts";
import { addUsage } from "./commands/usage.ts";

/** In the order of `--help`. */
const GROUPS = [
  addAsk,
  addChat,
  addAgent,
  addCell,
  addRun,
  addDeploy,
  addAuthoring,
  addPrograms,
  addSkills,
  addPrompt,
  addTrace,
  addReplay,
  addInterrupts,
  addRunCommands,
  addServe,
  addTokens,
  addTriggers,
  addMemory,
  addMcp,
  addSecrets,
  addConnect,
  addDoctor,
  addUsage,
  addSpace,
  addBackup,
];

export function commands(output: OutputConfiguration = {}): Command {
  const program = new Command("anyrt")
    .description("A runtime for agents that act by writing code.")
    .version(version)
    .option("--home <dir>", "where everything is stored (default: ANYRT_HOME, else ~/.anyrt)")
    .addOption(
      new Option("--url <url>", "use this server, with ANYRT_TOKEN (default: ANYRT_URL)")
        .argParser(notEmpty)
        .conflicts("home"),
    )
    .option("--json", "print the result as JSON")
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError("Add --help for the usage.")
    .configureOutput(output)
    .exitOverride();
  for (const add of GROUPS) add(program);
  return program;
}

/** A variable that a script forgot to set must not mean the local home. */
function notEmpty(text: string): string {
  if (text !== "") return text;
  throw new InvalidArgumentError("Expected a URL, as in http://127.0.0.1:7411.");
}
