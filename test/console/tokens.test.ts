import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { consoleLink } from "../../src/server/console.ts";
import { PAY, testTools } from "../server/served.ts";
import { describeInBrowser } from "../support/browser.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { furnished } from "./furnished.ts";
import { checkLooks } from "./looks.ts";
import { field, follow, shows, signedIn } from "./signed-in.ts";

const CONTROLS = `[...document.querySelectorAll("main :is(button, a.button, textarea)")]
  .map((each) => each.ariaLabel ?? each.innerText)`;
const READING = /^(Back|Cell|Copy|Export|Add filter|Name|Changed|Tags|Kind|Tins|Supplier)$/;

async function offers(page: Page) {
  await page.locator(".loading").first().waitFor({ state: "detached" });
  return (await page.evaluate<string[]>(CONTROLS)).filter((name) => !READING.test(name));
}

describeInBrowser("tokens and working spaces in the console", (newPage) => {
  test("a token is offered nothing that it would be refused", { timeout: 300_000 }, async () => {
    const { page, url, client, token, visit, ids } = await furnished(newPage);
    await client.triggers.create({ name: "hook", on: "webhook", prompt: "Look" });
    const main = page.getByRole("main");
    async function signInWith(scope: string) {
      await page.goto(consoleLink(url, await token(scope)));
      await page.waitForURL(`${url}/console/#/`);
      await visit("settings");
      await shows(main, `with the scope ${scope}`);
    }
    await signInWith("read");
    const refused: string[] = [];
    page.on("response", (response) => response.status() >= 400 && refused.push(response.url()));
    const stock = "programs/program/home/stock@v1";
    for (const [place, words] of [
      ["chats", "cannot write in them"],
      ["chats/open/Late orders", "A-1042"],
      ["inbox", "somebody else must answer"],
      ["notebook", "cannot open"],
      [stock, "tins < 12"],
      ["programs/new", "cannot open"],
      ["spaces/home/type/tea", "Sencha"],
      ["agents/shop%2Fsupport", "cannot open"],
      [`runs/${ids.turn}`, "entries"],
      ["releases", "cannot open"],
      ["triggers", "stock-check"],
      ["evals", "cannot open"],
      ["triggers/stock-check", "It has not run yet."],
      ["secrets", "cannot open"],
    ] as const) {
      await visit(place);
      await shows(main, words);
      expect(await offers(page), place).toEqual([]);
    }
    await checkLooks(page, "forbidden");
    expect(refused).toEqual([]);

    await signInWith("run");
    await visit(stock);
    await shows(main, "tins < 12");
    expect(await offers(page)).toEqual(["New program", "Source", "Save"]);
    await visit("triggers/hook");
    await shows(main, "On a webhook");
    expect(await offers(page)).toEqual(["Edit", "Run now", "Pause", "Delete hook"]);
  });

  test("Back and Forward return to the working space that a page was seen in", async () => {
    const model = await scriptedModel(() => runCell(PAY));
    const { page, client, visit } = await signedIn(newPage, {
      tools: testTools().tools,
      config: model.config,
    });
    await client.ask("Pay for me", { chat: "c" });
    await client.workspace("acme").ask("Pay for Acme", { chat: "c" });
    const space = () => expect.poll(() => field(page, "Working space").inputValue(), { timeout: 30_000 });
    await visit("chats/open/c");
    await shows(page.getByRole("log"), "Pay for me");
    await follow(page, "Runs");
    await shows(field(page, "Working space"), "acme");
    await visit("chats/open/c?workspace=acme");
    await shows(page.getByRole("log"), "Pay for Acme");
    await page.goBack();
    await space().toBe("home");
    await shows(page.getByRole("table"), "Pay for me");
    await page.goBack();
    await shows(page.getByRole("log"), "Pay for me");

    await field(page, "Working space").selectOption("acme");
    await page.waitForURL(/#\/$/);
    await space().toBe("acme");
    await page.goBack();
    await shows(page.getByRole("log"), "Pay for me");
    await page.goForward();
    await shows(page.getByRole("main"), "New chat");
    await space().toBe("acme");
  });
});
