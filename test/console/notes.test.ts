import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { consoleLink } from "../../src/server/console.ts";
import { eventually, OWNER, startServe } from "../server/served.ts";
import { describeInBrowser } from "../support/browser.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { field, follow, press, shows, signedIn } from "./signed-in.ts";

const PIXEL = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);

describeInBrowser("the console's notes", (newPage) => {
  test("what is typed while the server restarts is saved, though its tab went to another page and closed", async () => {
    const home = tempFolder({});
    const server = await startServe(home);
    const client = connect({ url: server.url, token: OWNER });
    const [note] = await client.spaces.change("home", [{ op: "create", name: "Plan", markdown: "Buy" }]);
    const page = await newPage();
    await page.goto(consoleLink(server.url, OWNER));
    await follow(page, "Spaces");
    await follow(page, "Plan");
    await press(page, "Edit");
    await server.stop();
    await field(page, "Markdown").fill("Buy tea");
    await follow(page, "Triggers");
    await press(page, "Show it");
    await shows(page.getByRole("dialog"), "Buy tea");
    const later = await page.context().newPage();
    await page.close();

    await startServe(home, undefined, new URL(server.url).port);
    await later.goto(consoleLink(server.url));
    await eventually(async () =>
      expect((await client.spaces.get("home", note!.id)).markdown).toBe("Buy tea"),
    );
    await later.getByRole("alert").waitFor({ state: "detached" });
  });

  test("two tabs that were offline show the same text and store it once, and a deleted note's text stays", async () => {
    const { page, client, visit } = await signedIn(newPage);
    const [{ id }] = (await client.spaces.change("home", [{ op: "create", markdown: "Pay 1" }])) as any;
    await visit(`spaces/home/object/${id}`);
    const second = await page.context().newPage();
    await second.goto(page.url());
    for (const tab of [page, second]) await press(tab, "Edit");
    await page.context().setOffline(true);
    await field(page, "Markdown").fill("Pay 15");
    await shows(second.getByRole("alert"), "Your text is kept");
    await field(second, "Markdown").press("End");
    await second.keyboard.type("0");
    await page.context().setOffline(false);
    for (const tab of [page, second]) await shows(tab.locator(".body > header"), "Saved");
    expect((await client.spaces.get("home", id)).markdown).toBe("Pay 150");
    expect(await field(page, "Markdown").inputValue()).toBe("Pay 150");

    await client.spaces.change("home", [{ op: "delete", id }]);
    await field(page, "Markdown").fill("Pay 150 today");
    await press(page, "Show it");
    await shows(page.getByRole("dialog"), "Pay 150 today");
    await press(page, "Discard it");
    await second.getByRole("button", { name: "Show it" }).waitFor({ state: "detached" });
  });

  test("in imported notes a relative path is a link, and an embedded picture is shown", async () => {
    const folder = tempFolder({
      "trips/Rome.md":
        "With [her](../people/Ana.md#Home) and [him](<../people/Bo Li.md>).\n\n![[map.png]] ![](../art/map.png)",
      "people/Ana.md": "A friend.",
      "work/Ana.md": "A colleague.",
      "people/Bo Li.md": "A cousin.",
      "art/map.png": PIXEL,
    });
    const home = tempFolder({});
    expect((await cli(["space", "import", folder, "--space", "home"], { home })).stderr).not.toContain(
      "error",
    );
    const { page, visit } = await signedIn(newPage, { home });
    await visit("spaces/home/type/page");
    await follow(page, "Rome");
    const widths = () =>
      page.locator(".markdown img").evaluateAll((all: any[]) => all.map((each) => each.naturalWidth));
    await expect.poll(widths, { timeout: 30_000 }).toEqual([1, 1]);
    await follow(page, "her");
    await shows(page.locator(".body"), "A friend.");
    await page.goBack();
    await follow(page, "him");
    await shows(page.locator(".body"), "A cousin.");
  });
});
