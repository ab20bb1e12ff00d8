import { parentPort } from "node:worker_threads";
import { compileProgram } from "./program/compile.ts";
import type { ProgramSource } from "./program/facts.ts";

// What is thrown here ends the thread, and compiler.ts reports it against the program.
parentPort?.on("message", async (source: ProgramSource) => {
  parentPort?.postMessage(await compileProgram(source));
});
parentPort?.postMessage("ready");
