import { Option } from "commander";
import type { NewToken } from "../../api/types.ts";
import type { Command } from "../command.ts";
import { contextValue, repeated, wholeNumber } from "../flags.ts";
import type { Invocation } from "../invocation.ts";

export function addTokens(program: Command): void {
  const tokens = program.command("tokens").description("make and revoke the tokens of the HTTP API");
  tokens
    .command("create")
    .description("make a token, and print it this once")
    .argument("<name>")
    .addOption(
      new Option("--scope <scope>", "each includes those before it")
        .choices(["read", "run", "admin"])
        .default("run"),
    )
    .option("--workspace <name>", "the one working space that it reaches; made if need be")
    .option("--agent <name>", "it can only chat with this agent, by default in a new working space")
    .option(
      "--context <key=value>",
      "a context value that its chats always have; may be repeated",
      contextValue,
    )
    .option(
      "--open-context <name>",
      "a context variable that its requests may give; may be repeated",
      repeated,
    )
    .option("--share", "it may join tokens for another agent or context in its working space")
    .option("--staff", "although it is bound, it may answer the approvals that are for staff")
    .option("--expires-in-days <n>", "(default: it does not expire)", wholeNumber)
    .does(create);
  tokens.command("ls").description("list the stored tokens").does(list);
  tokens
    .command("revoke")
    .description("end a token, its runs and its triggers, on every server of this home")
    .argument("<name>")
    .does(revoke);
}

async function create(cli: Invocation, name: string, flags: Omit<NewToken, "name">): Promise<void> {
  const { tokens } = await cli.runtime();
  const made = await tokens.create({ name, ...flags });
  if (made.workspace !== flags.workspace && !cli.json) cli.log(`Its working space is ${made.workspace}.`);
  cli.answer(made, made.token);
}

async function list(cli: Invocation): Promise<void> {
  const { tokens } = await cli.runtime();
  cli.printList(
    await tokens.list(),
    ["NAME", "SCOPE", "WORKSPACE", "AGENT", "CREATED", "EXPIRES"],
    (it) => [it.name, it.scope, it.workspace ?? "*", it.agent ?? "", it.createdAt, it.expiresAt ?? "never"],
    "No tokens. Make one with: anyrt tokens create NAME",
  );
}

async function revoke(cli: Invocation, name: string): Promise<void> {
  const { tokens } = await cli.runtime();
  await tokens.revoke(name);
  cli.confirm({ revoked: name });
}
