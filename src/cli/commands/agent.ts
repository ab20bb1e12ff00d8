import { dirname } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { MiB } from "../../base/limits.ts";
import { readBytes } from "../input.ts";
import { wholeNumber, withRuntime } from "../invocation.ts";
import { EXIT, log, print, printJson, table } from "../output.ts";
import { type AskFlags, ask, withAskFlags } from "./ask.ts";

const MAX_FILE_BYTES = 8 * MiB;

export function addAgent(program: Command): void {
  const agent = program.command("agent").description("define agents, and run them");
  agent
    .command("add")
    .description("add an agent, or replace the one of the same name")
    .argument("<file>", 'its definition, in YAML or JSON, or "-" for standard input')
    .option("--base-revision <n>", "refuse if the agent has changed since this revision", wholeNumber)
    .action(add);
  agent.command("ls").description("list the agents").action(list);
  agent
    .command("show")
    .description("print an agent's definition")
    .argument("<name>")
    .action((name: string, _flags: object, command: Command) =>
      withRuntime(command, async ({ runtime, json }) => {
        const found = await runtime.agents.get(name);
        if (json) printJson(found);
        else {
          print(found.source.trimEnd());
          log(`To save a change to this: anyrt agent add FILE --base-revision ${found.revision}`);
        }
        return EXIT.done;
      }),
    );
  agent
    .command("rm")
    .description("remove an agent. Its chats stay")
    .argument("<name>")
    .action((name: string, _flags: object, command: Command) =>
      withRuntime(command, async ({ runtime, json }) => {
        await runtime.agents.remove(name);
        if (json) printJson({ name });
        else print(`Removed ${name}.`);
        return EXIT.done;
      }),
    );
  withAskFlags(agent.command("run").description("run one turn of an agent").argument("<name>"))
    .option("--context <key=value>", "a context value for the new chat; may be repeated", contextValue)
    .action((name: string, words: string[], flags: AskFlags, command: Command) =>
      ask(words, { ...flags, agent: name }, command),
    );
}

export function contextValue(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (key === undefined || value === undefined) throw new InvalidArgumentError("Expected KEY=VALUE.");
  if (Object.hasOwn(earlier, key)) throw new InvalidArgumentError(`"${key}" is given twice.`);
  return { ...earlier, [key]: value };
}

async function add(file: string, flags: { baseRevision?: number }, command: Command): Promise<void> {
  const bytes = await readBytes(file, MAX_FILE_BYTES);
  await withRuntime(command, async ({ runtime, json }) => {
    const report = await runtime.agents.add(bytes, { ...flags, file, folder: dirname(file) });
    for (const { line, message } of json ? [] : report.warnings) log(`warning: ${file}:${line}: ${message}`);
    if (json) printJson(report);
    else print(`${report.name}: ${report.change}`);
    return EXIT.done;
  });
}

function list(_flags: object, command: Command): Promise<void> {
  return withRuntime(command, async ({ runtime, json }) => {
    const agents = await runtime.agents.list();
    const rows = agents.map(({ name, tools, description }) => [
      name,
      `${tools.length}`,
      description.split("\n")[0] ?? "",
    ]);
    if (json) printJson(agents);
    else if (agents.length === 0) log('There are no agents. "anyrt agent add FILE" adds one.');
    else print(table([["NAME", "TOOLS", "DESCRIPTION"], ...rows]));
    return EXIT.done;
  });
}
