import { spawn } from "node:child_process";
import { once } from "node:events";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { builtFile } from "../../src/base/paths.ts";
import type { Io } from "../../src/cli/io.ts";
import { NODE_FLAGS } from "./node-flags.ts";
import { suiteEnv } from "./postgres.ts";
import { openShared } from "./shared.ts";

export const CLI = fileURLToPath(builtFile("cli/main.js"));

export interface CliOptions {
  home: string;
  input?: string | Uint8Array;
  /** The input comes from a terminal, which cannot move its cursor. Only `cli` heeds it. */
  isTyped?: boolean;
  env?: Record<string, string>;
  cwd?: string;
}

const envOf = ({ home, env }: CliOptions) => ({ ANYRT_HOME: home, TZ: "UTC", ...suiteEnv(home), ...env });

/** What a command takes from its process. It is told to stop when the test ends. */
export function testIo(given: Pick<Io, "env" | "cwd" | "stdin" | "stdout" | "stderr">): Io {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  return { ...given, nodeVersion: process.versions.node, stopSignal: () => stop.signal };
}

/**
 * Runs a command in this process, with no other environment than the one given. The time zone, the user's home
 * folder, Node's warnings and the modules that are loaded are the process's: test those with `spawnedCli`.
 */
export async function cli(args: string[], options: CliOptions) {
  const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
  Object.assign(stdin, { isTTY: options.isTyped }).end(options.input);
  const printed = Promise.all([text(stdout), text(stderr)]);
  // Many files import this one only to start a server, and need not load the command line.
  const { runCli } = await import("../../src/cli/run.ts");
  const io = testIo({ env: envOf(options), cwd: options.cwd, stdin, stdout, stderr });
  const status = await runCli(args, io, openShared);
  stdout.end();
  stderr.end();
  const [out, err] = await printed;
  return { status: status as number, stdout: out, stderr: err };
}

/** Starts the built command, in UTC and with no other environment than the one given. It is killed when the test ends. */
export function startCli(args: string[], options: CliOptions) {
  const child = spawn(process.execPath, [...NODE_FLAGS, CLI, ...args], {
    cwd: options.cwd,
    env: envOf(options),
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

/** Like `cli`, in a process of its own, which must end by itself. */
export async function spawnedCli(args: string[], options: CliOptions) {
  const child = startCli(args, options);
  child.stdin.on("error", () => {}).end(options.input);
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { status: status as number, stdout, stderr };
}
