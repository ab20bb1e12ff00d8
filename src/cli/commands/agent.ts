import { dirname } from "node:path";
import { MiB } from "../../base/limits.ts";
import type { Command } from "../command.ts";
import { contextValue, wholeNumber } from "../flags.ts";
import { readBytes } from "../input.ts";
import type { Invocation } from "../invocation.ts";
import { type AskFlags, ask, withAskFlags } from "./turns.ts";

const MAX_FILE_BYTES = 8 * MiB;

export function addAgent(program: Command): void {
  const agent = program.command("agent").description("define agents, and run them");
  agent
    .command("add")
    .description("add an agent, or replace the one of the same name")
    .argument("<file>", 'its definition, in YAML or JSON, or "-" for standard input')
    .option("--base-revision <n>", "refuse if the agent has changed since this revision", wholeNumber)
    .does(add);
  agent.command("ls").description("list the agents").does(list);
  agent.command("show").description("print an agent's definition").argument("<name>").does(show);
  agent.command("rm").description("remove an agent. Its chats stay").argument("<name>").does(remove);
  withAskFlags(agent.command("run").description("run one turn of an agent").argument("<name>"))
    .option("--context <key=value>", "a context value for the new chat; may be repeated", contextValue)
    .does((cli, name: string, words: string[], flags: AskFlags) =>
      ask(cli, words, { ...flags, agent: name }),
    );
}

async function add(cli: Invocation, file: string, flags: { baseRevision?: number }): Promise<void> {
  const bytes = await readBytes(cli, file, MAX_FILE_BYTES);
  const { agents } = await cli.runtime();
  // A server reads no file that a definition names.
  const folder = cli.url ? undefined : dirname(cli.path(file));
  const report = await agents.add(bytes, { ...flags, file, folder });
  if (!cli.json)
    for (const { line, message } of report.warnings) cli.log(`warning: ${file}:${line}: ${message}`);
  cli.answer(report, `${report.name}: ${report.change}`);
}

async function list(cli: Invocation): Promise<void> {
  const { agents } = await cli.runtime();
  cli.printList(
    await agents.list(),
    ["NAME", "TOOLS", "DESCRIPTION"],
    ({ name, tools, description }) => [name, `${tools.length}`, description.split("\n")[0] ?? ""],
    'There are no agents. "anyrt agent add FILE" adds one.',
  );
}

async function show(cli: Invocation, name: string): Promise<void> {
  const { agents } = await cli.runtime();
  const found = await agents.get(name);
  cli.answer(found, found.source.trimEnd());
  if (!cli.json) cli.log(`To save a change to this: anyrt agent add FILE --base-revision ${found.revision}`);
}

async function remove(cli: Invocation, name: string): Promise<void> {
  const { agents } = await cli.runtime();
  await agents.remove(name);
  cli.answer({ name }, `Removed ${name}.`);
}
