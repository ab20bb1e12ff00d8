import { parentPort } from "node:worker_threads";
import { loadFixedFiles } from "./check/host.ts";
import type { CheckRequest } from "./check/request.ts";
import { typeFaults } from "./check/type-faults.ts";

const fixed = loadFixedFiles();
// What is thrown here ends the thread, and checker.ts reports it against the first target.
parentPort?.on("message", (request: CheckRequest) => parentPort?.postMessage(typeFaults(request, fixed)));
parentPort?.postMessage("ready");
