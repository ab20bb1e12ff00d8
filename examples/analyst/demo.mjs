import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { openTestKit } from "../../dist/adapters/testing.js";
import { openRuntime } from "../../dist/index.js";
import { joining, reading } from "./cells.mjs";

const [out = "out"] = process.argv.slice(2);
const folder = new URL("files/", import.meta.url);
const contentOf = (name) => readFile(new URL(name, folder));
const url = "https://statistics.example/regions";

const { runtime } = await openTestKit({
  model: [{ cell: reading(url) }, { cell: joining }, "Here are the spreadsheet and the chart."],
  fetch: async () =>
    new Response(await contentOf("regions.html"), { headers: { "content-type": "text/html" } }),
});
const names = (await readdir(folder)).filter((name) => name !== "regions.html");
const files = await Promise.all(names.map(async (name) => new File([await contentOf(name)], name)));

const turn = await runtime.ask(`Join these and ${url} by region. Give me a spreadsheet and a chart.`, {
  files,
  onEvent: (event) => event.type === "cell_end" && console.log(`${event.digest}\n`),
});
if (turn.status !== "ok") throw new Error(turn.digest);
console.log(turn.value.text);

await mkdir(out, { recursive: true });
for (const file of turn.value.files) {
  await writeFile(join(out, file.name), (await runtime.file(file)).stream());
  console.log(`Saved ${join(out, file.name)}`);
}

const exported = await runtime.exportRun(turn.runId);
await runtime.close();
const elsewhere = await openRuntime({ home: ":memory:" });
const { same } = await elsewhere.replay({ exported });
console.log(`Replayed with no file at hand, to the same result: ${same}`);
await elsewhere.close();
