import { expect, test } from "vitest";
import { describeInBrowser } from "../support/browser.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { checkLooks } from "./looks.ts";
import { choose, field, follow, MARKUP, mistakeAt, press, shows, signedIn } from "./signed-in.ts";

const files = {
  "evals/product.yaml": 'ask: What is six times seven?\nexpect:\n  contains: ["42"]\n',
  "evals/welcome.yaml": "ask: Greet me\nexpect:\n  contains: [hello]\n",
};

describeInBrowser("the console's evals", (newPage) => {
  test("a report has its cases, what failed and the change from the run before, and can be removed", async () => {
    const model = await scriptedModel(["42", "Go away.", runCell("6 * 9"), `54 ${MARKUP}`, "Hello."]);
    const { page, client, visit } = await signedIn(newPage, { config: model.config });
    await visit("evals");
    await shows(page.getByRole("main"), "No evals yet");
    await checkLooks(page, "new-evals");
    for (const _ of [1, 2]) await client.evals.run({ files, suite: "shop", concurrency: 1 });
    await page.reload();
    await shows(page.getByRole("row").nth(1), "1 better 1 worse");
    await checkLooks(page, "evals");

    await choose(page.getByRole("link", { name: "shop" }).first());
    await shows(page.getByRole("main"), "1 of 2 cases passed");
    const failed = page.locator(".case", { hasText: "product" });
    await shows(failed, "2 steps (+1)");
    await choose(failed.locator("summary"));
    for (const words of ["product.yaml:3", "6 * 9", `54 ${MARKUP}`]) await shows(failed, words);
    await checkLooks(page, "eval-report");
    await field(page, "Only those that failed").check();
    await expect.poll(() => page.locator(".case").count()).toBe(1);

    await page.getByRole("link", { name: /The run before/ }).click();
    await shows(page.locator(".case"), "new");
    await press(page, "Delete this report");
    await press(page.getByRole("dialog"), "Delete");
    await page.getByRole("table").waitFor();
    expect(await client.evals.list()).toMatchObject([{ worse: 1 }]);
  });

  test("the everyday suite is started, shows its progress, and is stopped", async () => {
    let asked = 0;
    const model = await scriptedModel(() => (++asked === 1 ? "No idea." : { text: "…", breaks: "hang" }));
    const { page, client, visit } = await signedIn(newPage, { config: model.config });
    await visit("evals");
    await choose(page.getByRole("button", { name: "Run the everyday suite" }));
    await field(page, "Runs of each case").fill("0");
    await page.keyboard.press("Enter");
    await shows(mistakeAt(page, "Runs of each case"), "Enter 1 or more");
    await checkLooks(page, "eval-start");
    await field(page, "Runs of each case").fill("");
    await field(page, "Model").fill("best");
    await page.keyboard.press("Enter");
    await shows(mistakeAt(page, "Model"), "does not name a model");
    await field(page, "Model").fill("");
    await page.keyboard.press("Enter");
    await expect
      .poll(() => page.getByRole("progressbar").getAttribute("value"), { timeout: 60_000 })
      .toBe("1");
    await checkLooks(page, "eval-running");
    await press(page, "Stop");
    await shows(page.getByRole("main"), "0 of 1 case passed");
    expect(await client.evals.list()).toMatchObject([{ suite: "everyday", status: "stopped" }]);
    await follow(page, "Evals");
    await shows(page.getByRole("table"), "Stopped");
  });
});
