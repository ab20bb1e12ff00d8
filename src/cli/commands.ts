import { InvalidArgumentError, Option, type OutputConfiguration } from "commander";
import { version } from "../base/version.ts";
import { Command } from "./command.ts";
import { addAgent } from "./commands/agent.ts";
import { addAuthoring } from "./commands/authoring.ts";
import { addBackup } from "./commands/backup.ts";
import { addCells } from "./commands/cells.ts";
import { addChats } from "./commands/chats.ts";
import { addCredentials } from "./commands/credentials.ts";
import { addDoctor } from "./commands/doctor.ts";
import { addEval } from "./commands/eval.ts";
import { addMcp } from "./commands/mcp.ts";
import { addMemory } from "./commands/memory.ts";
import { addPrograms } from "./commands/programs.ts";
import { addReleases } from "./commands/releases.ts";
import { addRuns } from "./commands/runs.ts";
import { addServe } from "./commands/serve.ts";
import { addSkills } from "./commands/skills.ts";
import { addSpace } from "./commands/space.ts";
import { addTokens } from "./commands/tokens.ts";
import { addTraces } from "./commands/traces.ts";
import { addTriggers } from "./commands/triggers.ts";
import { addTurns } from "./commands/turns.ts";
import { addUsage } from "./commands/usage.ts";

/** In the order of `--help`. */
const GROUPS = [
  addTurns,
  addChats,
  addAgent,
  addCells,
  addAuthoring,
  addEval,
  addReleases,
  addPrograms,
  addSkills,
  addTraces,
  addRuns,
  addServe,
  addTokens,
  addTriggers,
  addMemory,
  addMcp,
  addCredentials,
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
