import { InvalidArgumentError, Option } from "commander";
import type { Command } from "../command.ts";
import type { ServeFlags } from "../serving.ts";

export function addServe(program: Command): void {
  program
    .command("serve")
    .description("serve the HTTP API until SIGTERM or Ctrl-C; ANYRT_TOKEN sets the owner's token")
    .option("--port <n>", "0 takes a free one (default: server.port, else 7411)", port)
    .option("--bind <address>", "where to listen (default: server.bind, else 127.0.0.1)")
    .addOption(logLevel())
    .does(async (cli, flags: ServeFlags) => {
      if (cli.flags.url)
        cli.refuse("--url names a server to call; --bind and --port say where this one listens");
      await (await import("../serving.ts")).serve(cli, flags);
    });
  program
    .command("worker")
    .description("take turns, resumes and triggers from ANYRT_DATABASE_URL until SIGTERM or Ctrl-C")
    .option("--port <n>", "serve /health and /metrics there; 0 takes a free one", port)
    .option("--bind <address>", "where --port listens (default: server.bind, else 127.0.0.1)")
    .addOption(logLevel())
    .does(async (cli, flags: ServeFlags) => {
      cli.refuseServer();
      if (flags.bind !== undefined && flags.port === undefined) cli.refuse("--bind needs --port");
      await (await import("../serving.ts")).work(cli, flags);
    });
}

function logLevel(): Option {
  return new Option("--log-level <level>", "the least that is logged")
    .choices(["debug", "info", "warn", "error", "silent"])
    .default("info");
}

function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Expected a port, from 0 to 65535.");
}
