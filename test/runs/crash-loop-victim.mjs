// One life of a host whose tools kill it. It starts what it is given, or goes on with what is stored, and prints the results.
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { openRuntime } from "../../dist/index.js";

const { options, log, cells, message } = JSON.parse(process.argv[2]);

async function die({ afterMs = 0 } = {}) {
  await sleep(afterMs);
  appendFileSync(log, "died\n");
  process.kill(process.pid, "SIGKILL");
}

async function dieOnce({ mark }) {
  if (existsSync(mark)) return;
  appendFileSync(mark, "");
  await die();
}

async function outlast() {
  await sleep(600);
  return "outlasted";
}

const tools = {
  die: { readOnly: true, execute: die },
  dieWriting: { execute: die },
  dieOnce: { readOnly: true, execute: dieOnce },
  outlast: { readOnly: true, execute: outlast },
  hang: { execute: () => new Promise(() => {}) },
  save: { execute: () => "saved" },
};
const runtime = await openRuntime({ ...options, tools, resume: false });
const stored = (await runtime.runs()).toReversed();
const start = async (code, index) => (await runtime.kernel(`k${index}`)).runCell(code);
const results = stored.length > 0 ? stored.map(({ runId }) => runtime.resume(runId)) : cells?.map(start);
console.log(JSON.stringify(await Promise.all(results ?? [runtime.ask(message)])));
await runtime.close();
