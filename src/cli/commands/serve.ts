import { type Command, InvalidArgumentError, Option } from "commander";
import type { ServeFlags } from "../serving/serve.ts";

export function addServe(program: Command): void {
  program
    .command("serve")
    .description("serve the HTTP API until SIGTERM or Ctrl-C; ANYRT_TOKEN sets the owner's token")
    .option("--port <n>", "0 takes a free one (default: server.port, else 7411)", port)
    .option("--bind <address>", "where to listen (default: server.bind, else 127.0.0.1)")
    .addOption(logLevel())
    .action(async (flags: ServeFlags, command: Command) => {
      const { url, ...globals } = command.optsWithGlobals();
      if (url)
        command.error("error: --url names a server to call; --bind and --port say where this one listens");
      await (await import("../serving/serve.ts")).serve({ ...globals, ...flags });
    });
  program
    .command("worker")
    .description("take turns, resumes and triggers from ANYRT_DATABASE_URL until SIGTERM or Ctrl-C")
    .option("--port <n>", "serve /health and /metrics there; 0 takes a free one", port)
    .option("--bind <address>", "where --port listens (default: server.bind, else 127.0.0.1)")
    .addOption(logLevel())
    .action(async (flags: ServeFlags, command: Command) => {
      if (flags.bind !== undefined && flags.port === undefined) command.error("error: --bind needs --port");
      await (await import("../serving/worker.ts")).work({ ...command.optsWithGlobals(), ...flags });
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
