import { Option } from "commander";
import type { Command } from "../command.ts";
import type { ConnectFlags } from "../connect/connect.ts";
import { repeated, wholeNumber } from "../flags.ts";

export function addConnect(program: Command): void {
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
    .option("--no-browser", "only print the address to sign in at")
    .addOption(new Option("--forget", "remove the stored credential").conflicts(["token", ...oauthFlags]))
    .does(async (cli, name: string | undefined, flags: ConnectFlags) => {
      const { connect, listConnections } = await import("../connect/connect.ts");
      await (name === undefined ? listConnections(cli) : connect(cli, name, flags));
    });
}
