import { expect, test } from "vitest";
import { consoleLink } from "../../src/server/console.ts";
import { startServe } from "../server/served.ts";
import { describeInBrowser } from "../support/browser.ts";
import { tempFolder } from "../support/folders.ts";
import { field, follow, press, shows, signedIn } from "./signed-in.ts";

describeInBrowser("the console's frame", (newPage) => {
  test("the link that anyrt serve prints signs in, and the page says when the server has gone", async () => {
    const server = await startServe(tempFolder({}), {});
    const page = await newPage();
    await page.goto((server as any).console);
    await shows(page.getByRole("main"), "First, add a model");
    expect(page.url()).toBe(`${server.url}/console/#/`);
    await follow(page, "Triggers");
    await shows(page.getByRole("table"), "extraction@v1");
    await server.stop();
    await shows(page.getByRole("main"), "The server does not answer");
  });

  test("an agent and a tool are made with the keyboard alone, and the focus comes back from a dialog", async () => {
    const { page, client, visit } = await signedIn(newPage);
    const focused = page.locator(":focus");
    async function choose(words: string) {
      for (let tabs = 0; !(await focused.allInnerTexts())[0]?.startsWith(words); tabs++) {
        expect(tabs, words).toBeLessThan(40);
        await page.keyboard.press("Tab");
      }
      await page.keyboard.press("Enter");
    }
    async function enter(label: string, text: string) {
      await field(page, label).and(focused).waitFor();
      await page.keyboard.type(`${text}\n`);
    }
    await visit("agents");
    await shows(page.getByRole("main"), "No agents yet");
    await choose("New agent");
    await enter("Name", "a");
    await shows(page.getByRole("main"), "No tools yet");
    await choose("Add Tool");
    await shows(focused, "App Tool");
    await choose("Client Tool");
    await enter("Name", "read_page");
    await shows(focused, "Add Tool");
    expect((await client.agents.get("a")).tools).toEqual(["read_page"]);
  });

  test("on a narrow screen the menu leads to a list, and Back returns to it", async () => {
    const { page } = await signedIn(newPage, {}, { viewport: { width: 390, height: 800 } });
    await press(page, "Menu");
    await follow(page, "Spaces");
    await follow(page, "Memories");
    await shows(page.getByRole("main"), "No memories yet");
    expect(await field(page, "Search this space").isVisible()).toBe(false);
    await follow(page, "Back");
    await field(page, "Search this space").waitFor();
  });

  test("a customer's read token shows only its working space, and offers no editor", async () => {
    const { page, client, url, token } = await signedIn(newPage);
    const reader = await token("read", "acme");
    await client.spaces.change("home", [{ op: "create", name: "The owner's" }]);
    await client
      .workspace("acme")
      .spaces.change("acme", [{ op: "create", name: "Order", markdown: "Two tins" }]);
    await page.goto(consoleLink(url, reader));
    await page.waitForURL(`${url}/console/#/`);
    await shows(page.getByRole("main"), "cannot write in them");
    await follow(page, "Spaces");
    await shows(page.getByRole("table"), "Order");
    expect(await page.locator("tbody tr").count()).toBe(1);
    await follow(page, "Order");
    await shows(page.locator(".body"), "Two tins");
    expect(await page.locator(".split-detail").getByRole("button").count()).toBe(0);
  });
});
