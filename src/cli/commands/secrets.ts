import type { Command } from "../command.ts";
import { repeated } from "../flags.ts";
import { readSecret } from "../input.ts";
import type { Invocation } from "../invocation.ts";

export function addSecrets(program: Command): void {
  const secrets = program.command("secrets").description("store keys that cells use and never see");
  secrets
    .command("set")
    .description("store a secret, from a hidden prompt or standard input")
    .argument("<name>")
    .requiredOption("--host <host[:port]>", "a host that it may go to; may be repeated", repeated)
    .does(set);
  secrets.command("ls").description("list names and hosts").does(list);
  secrets.command("rm").description("remove a secret").argument("<name>").does(remove);
}

async function set(cli: Invocation, name: string, { host: hosts }: { host: string[] }): Promise<void> {
  const value = await readSecret(cli, `Value of ${name}:`);
  const { secrets } = await cli.runtime();
  await secrets.set(name, value, { hosts });
  cli.confirm({ name, hosts }, `Stored "${name}" for ${hosts.join(", ")}.`);
}

async function list(cli: Invocation): Promise<void> {
  const { secrets } = await cli.runtime();
  cli.printList(
    await secrets.list(),
    ["NAME", "HOSTS", "UPDATED"],
    ({ name, hosts, updatedAt }) => [name, hosts.join(", "), updatedAt],
    "No secrets. Add one with: anyrt secrets set NAME --host HOST",
  );
}

async function remove(cli: Invocation, name: string): Promise<void> {
  const { secrets } = await cli.runtime();
  await secrets.remove(name);
  cli.confirm({ removed: name });
}
