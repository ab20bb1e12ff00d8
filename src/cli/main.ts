#!/usr/bin/env node
// The binary: the one file of the command line that touches `process`.

import type { Io } from "./io.ts";
import { runCli } from "./run.ts";

/** Only the first signal is caught, so a second one ends the process. */
function catchSignals(): AbortSignal {
  const controller = new AbortController();
  function stop(signal: string): void {
    process.off("SIGINT", stop).off("SIGTERM", stop);
    controller.abort(Object.assign(new DOMException("This operation was aborted", "AbortError"), { signal }));
  }
  process.on("SIGINT", stop).on("SIGTERM", stop);
  return controller.signal;
}

/** As in `anyrt trace ls | head -1`, where the command still finishes what it began. */
function ignoreClosedPipe(error: NodeJS.ErrnoException): void {
  if (error.code !== "EPIPE") throw error;
}

let stopped: AbortSignal | undefined;

const io: Io = {
  env: process.env,
  // Node opens standard input when it is first named, and most commands never read it.
  get stdin(): Io["stdin"] {
    return process.stdin;
  },
  stdout: process.stdout.on("error", ignoreClosedPipe),
  stderr: process.stderr.on("error", ignoreClosedPipe),
  nodeVersion: process.versions.node,
  stopSignal: () => (stopped ??= catchSignals()),
  suspend: process.platform === "win32" ? undefined : () => process.kill(0, "SIGTSTP"),
  takeWarnings(listener) {
    process.removeAllListeners("warning").on("warning", ({ message }) => listener(message));
  },
};

process.exitCode = await runCli(process.argv.slice(2), io);
