import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { builtFile } from "../../src/base/paths.ts";
import { suiteEnv } from "./postgres.ts";

export const CLI = fileURLToPath(builtFile("cli/main.js"));

export interface CliOptions {
  home: string;
  input?: string | Uint8Array;
  env?: Record<string, string>;
  cwd?: string;
}

/** Starts the built command, in UTC and with no other environment than the one given. It is killed when the test ends. */
export function startCli(args: string[], { home, env, cwd }: CliOptions) {
  const child = spawn(process.execPath, [CLI, ...args], {
    cwd,
    env: { ANYRT_HOME: home, TZ: "UTC", ...suiteEnv(home), ...env },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

export async function cli(args: string[], options: CliOptions) {
  const child = startCli(args, options);
  child.stdin.on("error", () => {}).end(options.input);
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { status: status as number, stdout, stderr };
}
