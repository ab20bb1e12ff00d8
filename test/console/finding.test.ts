import { expect, test } from "vitest";
import { touchChat } from "../../src/agents/chats.ts";
import { addPost } from "../../src/agents/posts.ts";
import { getRun, insertRuns } from "../../src/runs/table.ts";
import { eventually, PAY, testTools } from "../server/served.ts";
import { describeInBrowser } from "../support/browser.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { checkLooks } from "./looks.ts";
import { choose, field, follow, press, shows, signedIn } from "./signed-in.ts";

const SUMS = '/** Sums. */\nexport function main() {\n  throw new Error("No total.");\n}\n';

describeInBrowser("what has happened, in the console", (newPage) => {
  test("the inbox keeps an old approval and an old post, links each to its chat, and has a customer's approval", async () => {
    const { tools, paid } = testTools();
    const model = await scriptedModel([runCell(PAY), runCell(PAY), "Paid."]);
    const { page, client, clientOf, token, system, visit, logs } = await signedIn(newPage, {
      tools,
      config: model.config,
    });
    await visit("inbox");
    await shows(page.getByRole("main"), "Nothing waits for you");
    expect(logs.filter(({ status }) => status !== undefined && status >= 400)).toEqual([]);
    expect(logs.map(({ route }) => route)).toContain("/inbox");

    const { runId } = await client.ask("Pay the rent", { chat: "bills" });
    await clientOf(await token("run", "acme")).ask("Refund me", { chat: "order 7" });
    const row = await getRun(system.store.db, runId);
    await system.store.write(async (tx) => {
      await addPost(tx, { space: "home", name: "reminders" }, runId, "Water the plants.");
      for (let n = 1; n <= 120; n++) {
        const at = Date.now() + n;
        await insertRuns(tx, [
          { ...row, id: `run_${n}`, kernel_id: `k${n}`, status: "ok", started_at: at, ended_at: at },
        ]);
        await touchChat(tx, { space: "home", name: `newer ${n}` }, at);
      }
    });
    await page.reload();
    await shows(page.getByRole("main"), "For Pay the rent, in the chat bills");
    await shows(page.getByRole("main"), "Water the plants.");
    await checkLooks(page, "inbox-old");
    await choose(page.getByRole("button", { name: "Mark reminders as read" }));
    await page.getByText("Water the plants.").waitFor({ state: "detached" });

    await visit("chats");
    for (const last of ["newer 71", "newer 21"]) {
      await shows(page.locator(".chat-item").last(), last);
      await press(page, "Next");
    }
    await page.getByRole("link", { name: "bills Waiting" }).click();
    await shows(page.getByRole("log"), "Approve");
    await shows(page.locator("[aria-current].list-item"), "bills");
    await checkLooks(page, "chats-waiting");

    await visit("inbox");
    const customers = page.getByRole("region", { name: "Allow" }).filter({ hasText: "acme" });
    const link = await customers.getByRole("link", { name: "order 7" }).getAttribute("href");
    await choose(customers.getByRole("button", { name: "Approve" }));
    await eventually(() => expect(paid).toHaveLength(1));
    await page.route("**/workspaces", (route) => route.abort(), { times: 1 });
    await page.route("**/me", (route) => route.abort(), { times: 1 });
    await visit(String(link).slice("#/".length));
    await shows(page.getByRole("log"), "Paid.");
  });

  test("runs are filtered and searched, and a failed cell, a stopped run and a program's error show as they are", async () => {
    const model = await scriptedModel([runCell('use("sums@v1").main()'), "Sorry."]);
    const { page, client, visit } = await signedIn(newPage, {
      tools: testTools().tools,
      config: model.config,
    });
    await client.programs.save("sums@v1", SUMS);
    await client.ask("Add it up");
    await client.run("sums@v1");
    await client.cancel((await (await client.kernel()).runCell(PAY)).runId);
    await visit("runs");
    const rows = page.locator("tbody tr");
    await shows(rows.first(), "Stopped");
    await checkLooks(page, "runs-all");
    await field(page, "Status").selectOption("Failures");
    await expect.poll(() => rows.count()).toBe(2);
    await choose(page.getByRole("link", { name: "sums@v1" }));
    await shows(page.locator(".output.failed"), "sums@v1:3:");
    await follow(page, "Back");

    await field(page, "Search runs").fill("add UP");
    await page.keyboard.press("Enter");
    await expect.poll(() => rows.allInnerTexts()).toEqual([expect.stringContaining("A cell failed")]);
    await follow(page, "Add it up");
    await field(page, "Failures").check();
    await shows(page.locator(".timeline > header"), "1 entry");
    await shows(page.locator(".detail"), "sums@v1:3:");
    await checkLooks(page, "run-failures");
    await page.goBack();
    await shows(page.locator("h1"), "Runs");
    expect([await field(page, "Status").inputValue(), await field(page, "Search runs").inputValue()]).toEqual(
      ["failed", "add UP"],
    );
  });

  test("the notebook shows values as they are, marks an edited cell, and runs a cell once when its reply is lost", async () => {
    const { page, client, visit } = await signedIn(newPage);
    const cell = (number: number) => page.getByRole("region", { name: `Cell ${number}` });
    await visit("notebook");
    await page.route("**/cells*", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    const values = {
      "[NaN, -Infinity, undefined, -0, 1n, new Map([[1, 2]])]":
        /NaN, -Infinity, undefined, -0, 1n, Map.*1 => 2/,
      "0 / 0": /^NaN$/,
      '"NaN"': /^"NaN"$/,
      "void 0": /^undefined$/,
    };
    for (const [index, [code, shown]] of Object.entries(values).entries()) {
      await field(page, `Code of cell ${index + 1}`).fill(code);
      await page.keyboard.press("Shift+Enter");
      expect(
        await cell(index + 1)
          .locator(".output pre")
          .innerText(),
      ).toMatch(shown);
    }
    expect(await client.runs()).toHaveLength(4);

    await field(page, "Code of cell 2").fill("1 / 0");
    await shows(cell(2), "before your edit");
    await checkLooks(page, "notebook-edited");
    await choose(cell(2).getByRole("button", { name: "Run" }));
    await shows(cell(2), "Infinity");
    expect(await cell(2).innerText()).not.toContain("Edited");
    await press(page, "Delete cell 1");
    await press(page, "Delete");
    await expect.poll(() => field(page, "Code of cell 1").inputValue()).toBe("1 / 0");
  });
});
