import { InvalidArgumentError, Option } from "commander";
import type { Command } from "../command.ts";
import type { ConnectFlags } from "../connect/connect.ts";
import { repeated, wholeNumber } from "../flags.ts";
import { readSecret } from "../input.ts";
import type { Invocation } from "../invocation.ts";
import { existingWorkspace, workspaceOf } from "../spaces.ts";

const OWN = ["--space <name>", "this working space's own (default: the home's)"] as const;
const SHARED_WITH = ["--space <name>", 'a working space, or "*" for every one'] as const;

export function addCredentials(program: Command): void {
  const secrets = program.command("secrets").description("store keys that cells use and never see");
  secrets
    .command("set")
    .description("store a secret, from a hidden prompt or standard input")
    .argument("<name>")
    .requiredOption("--host <host[:port]>", "a host that it may go to; may be repeated", moreHosts)
    .option("--no-host", "it goes nowhere, and only makes or checks signatures", noHost)
    .option(...OWN)
    .does(set);
  secrets
    .command("ls")
    .description("list names and hosts")
    .option(...OWN)
    .does(list);
  secrets
    .command("rm")
    .description("remove a secret")
    .argument("<name>")
    .option(...OWN)
    .does(remove);
  secrets
    .command("share")
    .description("let a working space's confined cells use a secret of the home")
    .argument("<name>")
    .requiredOption(...SHARED_WITH)
    .does(share);
  secrets
    .command("unshare")
    .description("take back a share")
    .argument("<name>")
    .requiredOption(...SHARED_WITH)
    .does(unshare);
  const oauthFlags = ["clientId", "clientSecret", "scope", "port"];
  program
    .command("connect")
    .description("sign in to a service, with OAuth or a token")
    .argument("[name]", "default: list what can be connected")
    .addOption(
      new Option("--token", "take a token, from a hidden prompt or standard input").conflicts(oauthFlags),
    )
    .option("--client-id <id>", "an OAuth client that you have registered")
    .option("--client-secret", "take its secret, from a hidden prompt or standard input")
    .option("--scope <scope>", "ask for this instead of the usual scopes; may be repeated", repeated)
    .option("--port <n>", "the port of http://127.0.0.1:PORT/callback (default: any)", wholeNumber)
    .option(...OWN)
    .option("--no-browser", "only print the address to sign in at")
    .addOption(new Option("--forget", "remove the stored credential").conflicts(["token", ...oauthFlags]))
    .does(async (cli, name: string | undefined, flags: ConnectFlags) => {
      const { connect, listConnections } = await import("../connect/connect.ts");
      await (name === undefined ? listConnections(cli) : connect(cli, name, flags));
    });
}

function moreHosts(host: string, earlier?: string[]): string[] {
  if (earlier?.length === 0) throw new InvalidArgumentError("Give either --host or --no-host.");
  return repeated(host, earlier);
}

function noHost(_none: unknown, earlier: string[] = []): string[] {
  if (earlier.length > 0) throw new InvalidArgumentError("Give either --host or --no-host.");
  return [];
}

async function set(cli: Invocation, name: string, { host: hosts }: { host: string[] }): Promise<void> {
  const value = await readSecret(cli, `Value of ${name}:`);
  const { secrets } = await workspaceOf(cli);
  await secrets.set(name, value, { hosts });
  cli.confirm({ name, hosts }, `Stored "${name}" for ${hosts.join(", ") || "no host"}.`);
}

async function list(cli: Invocation): Promise<void> {
  const { secrets } = await existingWorkspace(cli);
  cli.printList(
    await secrets.list(),
    ["NAME", "HOSTS", "UPDATED", "SHARED WITH"],
    ({ name, hosts, updatedAt, sharedWith = [] }) => [
      name,
      hosts.join(", ") || "none",
      updatedAt,
      sharedWith.join(", "),
    ],
    "No secrets. Add one with: anyrt secrets set NAME --host HOST",
  );
}

async function remove(cli: Invocation, name: string): Promise<void> {
  const { secrets } = await existingWorkspace(cli);
  await secrets.remove(name);
  cli.confirm({ removed: name });
}

async function share(cli: Invocation, name: string, { space }: { space: string }): Promise<void> {
  await (await cli.runtime()).secrets.share(name, space);
  cli.confirm({ name, space }, `Shared "${name}" with ${space === "*" ? "every working space" : space}.`);
}

async function unshare(cli: Invocation, name: string, { space }: { space: string }): Promise<void> {
  await (await cli.runtime()).secrets.unshare(name, space);
  cli.confirm({ name, space });
}
