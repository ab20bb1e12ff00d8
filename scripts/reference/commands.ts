import { type Command, Help } from "commander";
import { commands } from "../../src/cli/commands.ts";
import { blocks, code, codeBlock, linkTo, sentence, table } from "./markdown.ts";

const help = new Help();

export function commandsPage(): string {
  const top = commands();
  return blocks(
    "# Commands",
    "Results go to standard output, and everything else to standard error. The exit status is 0 when a command is\n" +
      "done, 1 when it failed, 2 for wrong usage, and 3 when its run is suspended.",
    table(
      ["command", "does"],
      top.commands.map((command) => [linkTo(pathOf(command)), command.description()]),
    ),
    "## Options of every command",
    inputsOf(top),
    ...top.commands.map((command) => sectionOf(command, "##")),
  );
}

function pathOf(command: Command): string {
  return command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name();
}

function sectionOf(command: Command, level: string): string {
  const usage = `${pathOf(command)} ${command.usage()}`;
  return blocks(
    `${level} ${code(pathOf(command))}`,
    sentence(command.description()),
    codeBlock("text", command.options.length > 0 ? usage : usage.replace(" [options]", "")),
    inputsOf(command),
    ...command.commands.map((child) => sectionOf(child, `${level}#`)),
  );
}

function inputsOf({ registeredArguments, options }: Command): string {
  return table(
    ["input", "meaning"],
    [
      ...registeredArguments.map((argument) => [code(argument.name()), help.argumentDescription(argument)]),
      ...options.map((option) => [code(option.flags), help.optionDescription(option)]),
    ].filter(([, meaning]) => meaning),
  );
}
