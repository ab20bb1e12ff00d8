// What can be made in the console can be found, changed and removed there.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { cronOf, weeklyOf } from "../../src/console/triggers/schedule.ts";
import { serve } from "../network/server.ts";
import { describeInBrowser } from "../support/browser.ts";
import { tempFolder } from "../support/folders.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { violationsOf } from "./accessible.ts";
import { field, follow, mistakeAt, press, shows, signedIn } from "./signed-in.ts";

async function submit(page: Page, button: string) {
  await press(page.getByRole("dialog").last(), button);
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

/** Tabs to the control with this name. */
async function tabTo(page: Page, name: string) {
  const wanted = field(page, name).or(page.getByRole("button", { name, exact: true }));
  for (let tabs = 0; (await wanted.and(page.locator(":focus")).count()) === 0; tabs++) {
    expect(tabs, name).toBeLessThan(60);
    await page.keyboard.press("Tab");
  }
}

async function byKeys(page: Page, name: string, keys = "\n") {
  await field(page, name)
    .or(page.getByRole("button", { name, exact: true }))
    .first()
    .waitFor();
  await tabTo(page, name);
  await page.keyboard.type(keys);
}

test("a schedule is read as days and a time only if that says the same", () => {
  expect(weeklyOf("30 9 * * mon-FRI")).toEqual({ time: "09:30", days: [1, 2, 3, 4, 5] });
  expect(weeklyOf("0 18 * * 6-7,2")).toEqual({ time: "18:00", days: [0, 2, 6] });
  expect(cronOf({ time: "08:05", days: [0, 6] })).toBe("5 8 * * SUN,SAT");
  for (const cron of ["0 9 1 * *", "0 9 * * 1#2", "0 9 * * 1-5/2", "0 9 * * 5L", "0 9 * * FRI-MON", "@daily"])
    expect(weeklyOf(cron), cron).toBeUndefined();
});

describeInBrowser("the console's changes", (newPage) => {
  test("a weekly reminder needs no cron and no JSON, and its edit keeps a change made elsewhere", async () => {
    const { page, client, visit } = await signedIn(newPage, {}, { timezoneId: "Asia/Tokyo" });
    await visit("triggers");
    await byKeys(page, "New trigger");
    await byKeys(page, "Name", "Plants!");
    await byKeys(page, "When", "Every w");
    await field(page, "Time").fill("07:30");
    await byKeys(page, "Reminder", 'Water the "fern".');
    await page.keyboard.press("Escape");
    await page.reload();
    await press(page, "New trigger");
    await byKeys(page, "Create");
    await shows(mistakeAt(page, "Monday"), "at least one day");
    await byKeys(page, "Friday", " ");
    await byKeys(page, "Create");
    await shows(mistakeAt(page, "Name"), "A name starts with a letter");
    await field(page, "Name").fill("plants");
    await submit(page, "Create");
    await shows(page.locator(".pairs"), "Every Friday at 07:30");
    expect(await page.locator(".pairs").innerText()).toMatch(/Fri, \w+ \d+, \d+, 07:30 Asia\/Tokyo/);
    const made = { cron: "30 7 * * FRI", program: "remind@v1", args: { text: 'Water the "fern".' } };
    expect(await client.triggers.get("plants")).toMatchObject(made);

    await press(page, "Run now");
    await shows(page.getByRole("table"), "Done");
    expect((await client.unread.list()).posts).toMatchObject([{ text: made.args.text }]);

    await press(page, "Pause");
    await press(page, "Edit");
    expect(await field(page, "Reminder").inputValue()).toBe('Water the "fern".');
    await field(page, "When").selectOption("Every day");
    const other = { ...made, args: { text: "Feed the cat." }, fuel: 5e6 };
    await client.triggers.update("plants", other);
    await submit(page, "Save");
    const kept = { state: "paused", timezone: "Asia/Tokyo" };
    expect(await client.triggers.get("plants")).toMatchObject({ ...other, ...kept, cron: "30 7 * * *" });
  });

  test("a model's form opens filled in, and says truly whether the key stays", async () => {
    const model = await scriptedModel(["Hello."]);
    const { page, client, visit } = await signedIn(newPage, { home: tempFolder({}) });
    const settings = { model: "scripted", baseUrl: model.baseUrl, contextWindow: 50_000 };
    await client.setModel("codegen", { provider: "openai-compatible", ...settings, apiKey: "the-first-key" });
    await visit("settings");
    for (const tier of ["codegen", "vision"]) {
      await press(page, `Change ${tier}`);
      expect(await field(page, "Address").inputValue()).toContain(model.baseUrl);
      expect(await field(page, "Context window").inputValue()).toBe("50000");
      await field(page, "Address").fill("https://other.example/v1");
      await shows(page.getByRole("dialog"), "does not move to another server");
      await field(page, "Address").fill(`${model.baseUrl}/`);
      await shows(page.getByRole("dialog"), "keep the one that is set");
      await submit(page, "Save the model");
      const kept = { isOwn: true, contextWindow: 50_000, keyOrigin: new URL(model.baseUrl).origin };
      expect(await client.modelSetting(tier)).toMatchObject(kept);
    }
    await client.ask("Hi");
    expect(model.headers[0]?.authorization).toBe("Bearer the-first-key");
    await press(page, "Delete the model for vision");
    await submit(page, "Delete");
    await shows(page.getByRole("row", { name: /^vision/ }), "As codegen");
  });

  test("hosts are allowed and trusted, and a secret gets others and goes to an MCP server", async () => {
    const api = await serve((_, response) => response.writeHead(404).end());
    const home = tempFolder({});
    const { page, client, value, visit } = await signedIn(newPage, { home });
    await client.secrets.set("key", "the-same-value", { hosts: ["a.example"] });
    await visit("settings/network");
    await byKeys(page, "Private host", `${api.url}\n`);
    await shows(mistakeAt(page, "Private host"), "Enter a host with no scheme");
    await visit(`settings?allow=${api.host}`);
    await submit(page, "Allow");
    expect(await value(`(await fetch("${api.url}")).status`)).toBe(404);

    await visit("secrets");
    await press(page, "Change key");
    await field(page, "Hosts").fill(api.host);
    await submit(page, "Store");
    await visit("settings/servers");
    await byKeys(page, "Add server");
    await byKeys(page, "Name", "docs");
    await byKeys(page, "Address", `${api.url}/mcp`);
    await byKeys(page, "Add header");
    await field(page, "Secret").selectOption("key");
    await submit(page, "Add the server");
    await press(page, "Edit docs");
    await field(page, "Address").fill(`${api.url}/v2`);
    expect(await field(page, "Prefix").inputValue()).toBe("Bearer");
    await submit(page, "Save");
    await press(page, "Check docs");
    await page.getByRole("alert").waitFor();
    expect(api.seen.at(-1)).toMatchObject({
      url: "/v2",
      headers: { authorization: "Bearer the-same-value" },
    });
    expect(readFileSync(join(home, "anyrt.yaml"), "utf8")).not.toContain("the-same-value");
    await press(page, "Delete docs");
    await submit(page, "Delete");
    await shows(page.getByRole("main"), "No MCP servers yet");

    await follow(page, "This space");
    await byKeys(page, "Host", "docs.example\n");
    await page.getByRole("button", { name: "Remove docs.example" }).waitFor();
    expect(await client.trustedHosts.list()).toEqual(["docs.example"]);
    await press(page, "Add secret");
    await byKeys(page, "Name", "own");
    await byKeys(page, "Value", "only-for-this-space\n");
    await shows(page.getByRole("table"), "own");
    expect(await client.workspace("home").secrets.list()).toMatchObject([{ name: "own" }]);
    expect(await client.secrets.list()).toMatchObject([{ name: "key" }]);

    await client.workspace("home").run("agent:remind@v1", { text: "Tea", chat: "c" });
    await visit("settings/usage?of=fuel&days=7");
    await page.getByText("By day, as a table").click();
    const { fuel } = await client.usage();
    expect(fuel).toBeGreaterThan(0);
    await shows(page.locator("details tbody tr").first(), fuel.toLocaleString("en"));
    const heights = await page
      .locator(".chart rect")
      .evaluateAll((all) => all.map((each: any) => each.getAttribute("height")));
    expect(heights).toEqual(["0", "0", "0", "0", "0", "0", "1"]);
  });

  test("a type is made and changed, a link is picked by name, and a table's filter is kept for Back", async () => {
    const { page, client, visit } = await signedIn(newPage);
    const [ana] = await client.spaces.change(
      "home",
      ["Ana", "Anatol"].map((name) => ({ op: "create", name })),
    );
    await visit("spaces");
    await byKeys(page, "New type");
    await byKeys(page, "Name", "Green tea\n");
    for (const [name, kind] of [
      ["Tins", "Number"],
      ["Seller", "A link"],
      ["Tpyo", "Text"],
    ] as const) {
      await press(page, "Add property");
      await field(page, "Name").fill(name);
      await field(page, "Kind").selectOption(kind);
      await submit(page, "Add");
    }
    await press(page, "Add property");
    await byKeys(page, "Name", "Type\n");
    await shows(mistakeAt(page, "Key"), "already. Choose another key.");
    await press(page, "Cancel");
    await press(page, "Delete Tpyo");
    await submit(page, "Delete");
    await press(page, "Edit Tins");
    await field(page, "Name").fill("Tins left");
    await submit(page, "Save");
    await follow(page, "Show the objects");

    await byKeys(page, "New Green tea");
    await byKeys(page, "Name", "Sencha");
    await byKeys(page, "Tins left", "8");
    await byKeys(page, "Seller", "ana");
    await shows(page.locator(".picks"), "Anatol");
    expect(await violationsOf(page)).toEqual([]);
    await page.keyboard.press("Enter");
    await page.route("**/changes*", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await press(page, "Create");
    await shows(page.getByRole("alert"), "does not answer");
    await submit(page, "Create");
    const { objects } = await client.spaces.query("home", { type: "green_tea" });
    expect(objects).toMatchObject([{ name: "Sencha", properties: { tins: 8, seller: ana!.id } }]);

    const more = Array.from({ length: 60 }, (_, tins) => ({ name: `Blend${tins}`, properties: { tins } }));
    await client.spaces.change(
      "home",
      more.map((tea) => ({ op: "create", type: "green_tea", ...tea })),
    );
    await visit("spaces/home/type/green_tea?sort=tins");
    await byKeys(page, "Filter by name", "blend\n");
    await byKeys(page, "Add filter");
    await field(page, "Property").selectOption("Tins left");
    await field(page, "Condition").selectOption("is at least");
    await byKeys(page, "Value", "5\n");
    await shows(page.locator("tbody tr").first(), "Blend5");
    await press(page, "Next");
    await follow(page, "Blend55");
    await page.goBack();
    await shows(page.locator("tbody tr").first(), "Blend55");
    await shows(page.locator(".filters"), "Tins left is at least 5");

    await follow(page, "Edit type");
    await press(page, "Delete the type Green tea");
    await press(page, "Delete");
    await shows(page.getByRole("alert"), "has this type");
  });

  test("a space is made, and deleted once its name is typed", async () => {
    const { page, client, visit } = await signedIn(newPage);
    await visit("spaces");
    await press(page, "New space");
    await byKeys(page, "Name", "recipes\n");
    await press(page, "Delete the space recipes");
    await byKeys(page, "Its name, to confirm", "recipe\n");
    await shows(mistakeAt(page, "Its name, to confirm"), "recipes");
    await page.keyboard.type("s\n");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    expect((await client.spaces.list()).map(({ name }) => name)).not.toContain("recipes");
  });
});
