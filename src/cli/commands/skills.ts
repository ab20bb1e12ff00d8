import { AnyrtError } from "../../base/errors.ts";
import type { Command } from "../command.ts";
import { withSpaceFlag } from "../flags.ts";
import type { Invocation } from "../invocation.ts";
import { existingWorkspace, workspaceOf } from "../spaces.ts";
import { oneLine } from "../text.ts";

const MAX_DESCRIPTION_CHARS = 80;

export function addSkills(program: Command): void {
  const skills = program
    .command("skills")
    .description("list and read skills")
    .option("--space <name>", "the working space (default: home)");
  skills.command("ls").description("list the system skills and the user skills").does(list);
  skills
    .command("show")
    .description("print a skill")
    .argument("<name>", "its name, or SPACE:NAME for one that is shadowed")
    .does(show);
  withSpaceFlag(program.command("prompt"))
    .description("print the system prompt")
    .option("--agent <name>", "that of this agent")
    .does(showPrompt);
}

async function list(cli: Invocation): Promise<void> {
  const { skills } = await existingWorkspace(cli);
  cli.printList(await skills.list(), ["SKILL", "SPACE", "KIND", "DESCRIPTION"], (skill) => [
    skill.name,
    skill.space,
    skill.shadowed ? "shadowed" : skill.kind,
    oneLine(skill.description, MAX_DESCRIPTION_CHARS),
  ]);
}

async function show(cli: Invocation, wanted: string): Promise<void> {
  const { skills } = await existingWorkspace(cli);
  const found = (await skills.list()).find(({ name, space }) => [name, `${space}:${name}`].includes(wanted));
  if (!found) throw new AnyrtError("skill_not_found", `No skill "${wanted}". "anyrt skills ls" lists them.`);
  const markdown = await skills.get(found.space, found.name);
  cli.answer({ ...found, markdown }, markdown);
}

async function showPrompt(cli: Invocation, { agent }: { agent?: string }): Promise<void> {
  const workspace = await workspaceOf(cli);
  const prompt = await workspace.systemPrompt({ agent });
  cli.answer({ prompt }, prompt);
}
