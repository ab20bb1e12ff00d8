// One process group, from its start until nothing of it is left.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { MiB } from "../../base/limits.ts";
import { CONTENT_PRICES } from "../../work/prices.ts";
import type { Work } from "../../work/work.ts";
import { Capture } from "./capture.ts";

/** Output past what is kept still has to be read, so a flood is ended. */
const FLOOD_BYTES = 512 * MiB;
/** A process that has left the group may hold the pipes open for ever. */
const DRAIN_MS = 1000;

export interface Launch {
  file: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
  /** It gets a pipe as descriptor 3, which closes when this process dies. */
  hasLifeline: boolean;
}

export interface Terms {
  stdin?: string | Uint8Array;
  timeoutMs: number;
  keepBytes: number;
  /** Pays for the process and its output, and ends it at a cancel. */
  work?: Work;
}

export interface Exit {
  /** As a shell reports it: 128 plus the number of a signal. */
  exitCode: number;
  stdout: Capture;
  stderr: Capture;
  stopped?: "timeout" | "output";
}

export async function runProcess(
  launch: Launch,
  { stdin, timeoutMs, keepBytes, work }: Terms,
): Promise<Exit> {
  const signal = work?.signal;
  // Starting a process holds the thread for some milliseconds.
  await work?.nextSlice();
  signal?.throwIfAborted();
  work?.pay(CONTENT_PRICES.process);
  const { file, args, cwd, env, hasLifeline } = launch;
  // Standard input is /dev/null unless there is some: tools such as ripgrep search a pipe in place of the folder.
  const input = stdin === undefined ? "ignore" : "pipe";
  const child = spawn(file, args, {
    cwd,
    env,
    detached: true,
    stdio: [input, "pipe", "pipe", hasLifeline ? "pipe" : "ignore"],
  });
  const closed = new Promise((resolve) => child.once("close", resolve));
  const end = (): void => killGroup(child.pid);
  let stopped: Exit["stopped"];
  const stop = (reason: Exit["stopped"]): void => {
    stopped ??= reason;
    end();
  };

  const [stdout, stderr] = [child.stdout, child.stderr].map((stream) => {
    const capture = new Capture(keepBytes);
    stream?.on("data", (chunk: Buffer) => {
      capture.add(chunk);
      if (capture.totalBytes > FLOOD_BYTES) stop("output");
    });
    return capture;
  }) as [Capture, Capture];
  // A command need not read its input.
  child.stdin?.on("error", () => {}).end(stdin);

  const deadline = setTimeout(stop, timeoutMs, "timeout");
  signal?.addEventListener("abort", end);
  const [code, name] = (await once(child, "exit").finally(() => {
    clearTimeout(deadline);
    signal?.removeEventListener("abort", end);
    end();
  })) as [number | null, NodeJS.Signals];

  const patience = setTimeout(() => {
    for (const stream of child.stdio) stream?.destroy();
  }, DRAIN_MS);
  await closed;
  clearTimeout(patience);
  work?.pay((stdout.totalBytes + stderr.totalBytes) * CONTENT_PRICES.bodyByte);
  signal?.throwIfAborted();
  return { exitCode: code ?? 128 + constants.signals[name], stdout, stderr, stopped };
}

function killGroup(leader: number | undefined): void {
  try {
    if (leader !== undefined) process.kill(-leader, "SIGKILL");
  } catch {
    // It has ended already, or what is left of it belongs to another user.
  }
}
