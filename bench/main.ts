// `npm run bench` runs every section, and `npm run bench -- compute` one. `--json` prints them as JSON.
import { execFileSync } from "node:child_process";
import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { table } from "../src/cli/text.ts";
import { compute } from "./compute.ts";
import { webConsole } from "./console.ts";
import { edits } from "./edits.ts";
import { erase } from "./erase.ts";
import { flush } from "./flush.ts";
import { idleKernels } from "./idle-kernels.ts";
import { importing } from "./import.ts";
import { largeKernel } from "./large-kernel.ts";
import type { Section } from "./measure.ts";
import { peers, small } from "./peers.ts";
import { resume } from "./resume.ts";
import { search } from "./search.ts";
import { spaces } from "./spaces.ts";
import { start } from "./start.ts";
import { sync } from "./sync.ts";
import { triggers } from "./triggers.ts";
import { turns } from "./turns/section.ts";
import { workers } from "./turns/workers.ts";
import { window } from "./window.ts";
import { workbooks } from "./workbooks.ts";

const SECTIONS: Record<string, () => Promise<Section>> = {
  small,
  peers,
  compute,
  start,
  "large-kernel": largeKernel,
  "idle-kernels": idleKernels,
  resume,
  flush,
  spaces,
  import: importing,
  edits,
  search,
  erase,
  sync,
  triggers,
  console: webConsole,
  window,
  workbooks,
  turns,
  workers,
};

function tableOf({ title, columns, ratios }: Section): string {
  const rows = ratios.map(({ name, ours, other, unit = "ms" }) => [
    name,
    ...[ours, other].map((amount) => `${Number(amount.toPrecision(3))} ${unit}`),
    (ours / other).toPrecision(3),
  ]);
  return table([[title, ...columns, "ratio"], ...rows]);
}

/** What V8 has compiled for one section, and with which flags, would change the next one's times. */
function inOwnProcess(name: string): Section {
  const args = [...process.execArgv, import.meta.filename, "--json", name];
  const printed = execFileSync(process.execPath, args, {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  return JSON.parse(printed).sections[name] as Section;
}

const { values, positionals } = parseArgs({ options: { json: { type: "boolean" } }, allowPositionals: true });
const machine = `Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}`;
const sections: Record<string, object> = {};
if (!values.json) console.log(machine);
const names = positionals.length > 0 ? positionals : Object.keys(SECTIONS);
for (const name of names) {
  const run = SECTIONS[name];
  if (!run) throw new Error(`No section "${name}". There are: ${Object.keys(SECTIONS).join(", ")}.`);
  const section = names.length === 1 ? await run() : inOwnProcess(name);
  const ratios = section.ratios.map((each) => ({ unit: "ms", ...each, ratio: each.ours / each.other }));
  sections[name] = { ...section, ratios };
  if (!values.json) console.log(`\n${tableOf(section)}`);
}
if (values.json) console.log(JSON.stringify({ machine, sections }, null, 2));
