// Makes the stored data of a release, for the tests of later ones. Run it once, with that release's build:
//
//   node test/releases/make.mjs CHECKOUT test/releases/format-N.tar.br

import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { create } from "tar";

const [checkout, target] = process.argv.slice(2).map((path) => resolve(path));
const { openRuntime } = await import(pathToFileURL(join(checkout, "dist/index.js")));
const folder = mkdtempSync(join(tmpdir(), "anyrt-release-"));
const [home, overlay] = [join(folder, "home"), join(folder, "overlay")];

const RATE = `/** Says the rate. */
export const __any_tool__ = true;
/** The rate.
 * @span getter */
export async function now(): Promise<number> { return 111; }
/** When a year begins.
 * @span getter */
export async function newYear(year: number): Promise<string> { return new Date(year, 0, 1).toISOString(); }
`;

/** It runs the code after "Run: " in the user's message, and then says what came of it. */
const model = createServer(async (request, response) => {
  const { role, content } = (await json(request)).messages.at(-1);
  const code = role === "user" && /Run: (.*?)(\\n|"|$)/.exec(JSON.stringify(content))?.[1];
  const call = { name: "run_cell", arguments: JSON.stringify({ code }) };
  const delta = code ? { tool_calls: [{ index: 0, id: "call", function: call }] } : { content: "Noted." };
  const choice = { index: 0, delta, finish_reason: code ? "tool_calls" : "stop" };
  response.setHeader("content-type", "text/event-stream");
  response.end(`data: ${JSON.stringify({ choices: [choice] })}\n\ndata: [DONE]\n\n`);
}).listen(0, "127.0.0.1");
await once(model, "listening");

mkdirSync(home);
mkdirSync(join(overlay, "programs"), { recursive: true });
writeFileSync(join(overlay, "programs/rate@v1.ts"), RATE);
writeFileSync(
  join(home, "anyrt.yaml"),
  "timezone: America/Los_Angeles\nwaits:\n  interruptExpiryMs: 10000000000000\nstorage:\n  fsync: false\n",
);
const baseUrl = `http://127.0.0.1:${model.address().port}/v1`;
const runtime = await openRuntime({
  home,
  env: {},
  config: { models: { codegen: { provider: "openai-compatible", model: "scripted", baseUrl } } },
  tools: { pay: { needsApproval: true, execute: ({ to }) => `paid ${to}` } },
});

function checked(result, status = "ok") {
  if (result.status !== status) throw new Error(result.digest);
  return result;
}
const cell = async (kernel, code, status) =>
  checked(await (await runtime.kernel(kernel)).runCell(code), status);

await runtime.deploy({ source: overlay, target: "team" });
await cell("collected", "let sum = 0; for (let i = 0; i < 1e6; i++) sum += i");
if ((await runtime.gc({ days: 0 })).runs !== 1) throw new Error("The kernel still has its first cell.");

await cell("plain", 'const rows = [3, 4], evening = new Date("2026-06-05T04:10:00Z")');
await cell(
  "loaded",
  `const rate = use("rate@v1"), kept = new File(["kept"], "a.txt"), unread = new Response('{"id":725653563933458432}');
  const evening = new Date("2026-06-05T04:10:00Z"), { DateTimeFormat } = Intl; performance.now()`,
);
const exported = await cell(
  "loaded",
  "[await rate.newYear(2027), evening.getHours(), evening.toLocaleString(), DateTimeFormat().format(evening)]",
);
await cell(
  "notes",
  `const any = use("any@v1");
  await any.create_type(space, { xKey: "sale", properties: [{ xKey: "at", kind: "date" }] });
  await any.create_object(space, { type: "sale", name: "late", properties: { at: "2026-05-31T20:00:00-07:00" } });
  await any.create_object(space, { type: "sale", name: "day", properties: { at: "2026-06-01" } });
  const note = await any.create_object(space, { name: "Office", markdown: "Invoice KX417 is due." });
  await any.attach_file(space, note.id, new File(["scan"], "scan.txt"));
  await any.create_trigger(space, { name: "later", at: "2200-01-01T09:00", program: "remind@v1", args: { text: "Hi" } })`,
);
await cell(
  "paying",
  'const hour = () => new Date(0).getHours(), before = hour(); [before, await use("tools@v1").pay({ to: "rent" }), hour()]',
  "suspended",
);
checked(await runtime.ask("Run: const answer = 6 * 7", { chat: "sums" }));
checked(
  await runtime.ask("Run: await use('tools@v1').pay({ to: 'plumber' })", { chat: "bills" }),
  "suspended",
);
await runtime.secrets.set("shop_key", "sk-of-a-release", { hosts: ["shop.example.com"] });
writeFileSync(join(folder, "run.json"), await runtime.exportRun(exported.runId));
await runtime.close();
model.close();

await create({ cwd: folder, file: target, brotli: true, portable: true }, ["home", "run.json"]);
rmSync(folder, { recursive: true });
