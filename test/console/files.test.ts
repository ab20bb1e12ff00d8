import { readFileSync } from "node:fs";
import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { served } from "../server/served.ts";
import { describeInBrowser } from "../support/browser.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { checkLooks } from "./looks.ts";
import { choose, field, follow, press, say, shows, signedIn } from "./signed-in.ts";

const REPORT = `const documents = use("documents@v1");
const values = Array.from({ length: 14 }, (_, n) => ({ tea: "Tea " + n, tins: 3 * n + 1 }));
show(await documents.write_xlsx("stock", { Teas: values, Cups: [{ cup: "Blue", litres: 0.1 + 0.2 }] }));
const encoding = { x: { field: "tea" }, y: { field: "tins", type: "quantitative" } };
for (const name of ["bars.png", "bars.svg"]) show(await documents.chart({ data: { values }, mark: "bar", encoding }, { name }));`;

const SCRIPTED_SVG = `<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20" onload="top.document.title='ran'">
<script>top.document.title = "ran"</script><rect width="40" height="20" /></svg>`;

const widthOf = (image: Locator) => expect.poll(() => image.evaluate((element: any) => element.naturalWidth));

test("the top of a table is as it is written, bounded, and only for a space that may read the file", async () => {
  const { client, call } = await served();
  const stored = async (text: string) => (await client.upload(new File([text], "a.tsv"))).hash;
  const wide = Array.from({ length: 40 }, () => "x".repeat(300)).join("\t");
  const hash = await stored(`${wide}\n`.repeat(50));
  const top = await client.previewTable(hash);
  expect(top).toMatchObject({ rowCount: 50, columnCount: 40, sheets: [] });
  expect([top.rows.length, top.rows[0]?.length, top.rows[0]?.[0]?.length]).toEqual([11, 30, 201]);
  expect((await client.previewTable(await stored("id,sum\n007,4.50\nTotal,4.50,more\n"))).rows).toEqual([
    ["id", "sum", ""],
    ["007", "4.50", ""],
    ["Total", "4.50", "more"],
  ]);
  await expect(client.previewTable(await stored("a,b\n".repeat(2.7e6)))).rejects.toThrow("Download the file");

  const { token } = await client.tokens.create({ name: "acme", scope: "read", workspace: "acme" });
  const { body } = await call(`GET /files/${hash}/table`, undefined, { token });
  expect(JSON.stringify(body)).toContain("unknown_file");
});

describeInBrowser("a file that a run gives", (newPage) => {
  test("shows as a table or a chart in the chat and on the turn's page, and is saved by keyboard", async () => {
    const model = await scriptedModel([runCell(REPORT), "Here is the stock."]);
    const { page } = await signedIn(newPage, { config: model.config });
    await say(page, "Chart the stock");
    const book = page.getByRole("figure", { name: /stock.xlsx/ });
    await shows(book, "10 of 14 rows, 2 columns");
    await shows(book, "Tea 9\t28");
    for (const name of ["bars.png", "bars.svg"])
      await widthOf(page.getByRole("img", { name })).toBeGreaterThan(100);
    await shows(page.locator(".turn > .facts"), "tokens");
    await checkLooks(page, "chat-files");
    await field(page, "Sheet of stock.xlsx").selectOption("Cups");
    await expect.poll(() => book.getByRole("cell").allInnerTexts()).toEqual(["Blue", "0.3"]);

    const saving = page.waitForEvent("download");
    await choose(book.getByRole("button", { name: "Download stock.xlsx" }));
    expect((await saving).suggestedFilename()).toBe("stock.xlsx");
    expect(readFileSync(await (await saving).path(), "latin1")).toMatch(/^PK/);

    await follow(page.locator(".turn > .facts"), "Trace");
    await page.getByRole("listbox").waitFor();
    await shows(book, "10 of 14 rows");
    expect(await page.getByRole("figure").count()).toBe(3);
  });

  test("stays inert in the notebook, and can be saved though it has no view", async () => {
    const { page, visit } = await signedIn(newPage);
    await visit("notebook");
    await field(page, "Code of cell 1").fill(`show(new File([${JSON.stringify(SCRIPTED_SVG)}], "<b>a.svg"));
show(new File(["name,note\\n<b>bold,=1+1\\n"], "b.csv"));
show(new File([new Uint8Array(99)], "damaged.xlsx"));
show(new File(["<h1>A page</h1>"], "page.html"));`);
    await page.keyboard.press("Shift+Enter");
    const image = page.getByRole("img", { name: /a\.svg$/ });
    await widthOf(image).toBe(40);
    expect(await image.getAttribute("src")).toMatch(/^data:/);
    await shows(page.getByRole("table"), "<b>bold\t=1+1");
    await shows(page.getByRole("main"), 'No preview. "damaged.xlsx" is damaged');
    expect(await page.locator(".file :is(b, h1, a, script, rect)").count()).toBe(0);
    expect(await page.title()).not.toBe("ran");
    await checkLooks(page, "notebook-files");
    const [saved] = await Promise.all([page.waitForEvent("download"), press(page, "Download page.html")]);
    expect(readFileSync(await saved.path(), "utf8")).toBe("<h1>A page</h1>");
  });

  test("comes to the inbox and the chat with a trigger's post, and with its answer", async () => {
    const csv = (tea: string) => `new File(["tea,tins\\n${tea},8"], "${tea}.csv")`;
    const model = await scriptedModel([runCell(`show(${csv("Hojicha")})`), "Counted."]);
    const { page, client, visit } = await signedIn(newPage, { config: model.config });
    await client.programs.save(
      "weekly@v1",
      `/** Post the stock. */
export async function main() { await use("any@v1").chat_send("home", "stock", "This week.", [${csv("Sencha")}]); }`,
    );
    await client.triggers.create({ name: "post", cron: "0 9 1 1 *", program: "weekly@v1" });
    await client.triggers.create({ name: "ask", cron: "0 9 1 1 *", prompt: "Count" });
    for (const name of ["post", "ask"])
      expect(await client.triggers.fire(name)).toMatchObject({ status: "ok" });
    await visit("inbox");
    await shows(page.getByRole("article").filter({ hasText: "This week." }), "Sencha\t8");
    await shows(page.getByRole("article").filter({ hasText: "Counted." }), "Hojicha\t8");
    await checkLooks(page, "inbox-files");
    await follow(page, "stock");
    await shows(page.locator(".post"), "Sencha\t8");
  });
});
