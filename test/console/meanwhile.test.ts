import { expect, test } from "vitest";
import { describeInBrowser } from "../support/browser.ts";
import { tempFolder } from "../support/folders.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { field, press, say, shows, signedIn } from "./signed-in.ts";

const COME_BACK = 'document.dispatchEvent(new Event("visibilitychange"))';

describeInBrowser("the console, while something else happens", (newPage) => {
  test("what another tab adds during a send stays, and a chat that is deleted elsewhere is no longer shown", async () => {
    const model = await scriptedModel(() => "Noted.");
    const { page, client, visit } = await signedIn(newPage, { config: model.config });
    await client.ask("Begin", { chat: "c" });
    await page.route("**/details*", (route) => route.abort());
    await visit("chats/open/c");
    await shows(page.getByRole("log"), "Loading…");
    await page.unrouteAll();
    const tab = await page.context().newPage();
    await tab.goto(page.url());
    const held = new Promise<() => unknown>((resolve) => {
      void page.route("**/messages*", (route) => resolve(() => route.continue()), { times: 1 });
    });
    await field(tab, "Message").waitFor();
    await say(page, "Two tins.");
    const release = await held;
    await field(tab, "Message").fill("Two tins. And a pot.");
    await expect.poll(() => field(page, "Message").inputValue()).toContain("pot");
    release();
    await expect.poll(() => field(tab, "Message").inputValue(), { timeout: 30_000 }).toBe("And a pot.");
    await page.getByRole("button", { name: "Ask again" }).nth(1).waitFor();

    await client.chats.delete("c");
    await page.evaluate(COME_BACK);
    await shows(page.getByRole("log"), "may have been deleted");
    expect(await page.getByRole("log").innerText()).not.toContain("Two tins");
    expect(await field(page, "Message").inputValue()).toBe("And a pot.");
  });

  test("a filter's draft outlasts a reload, and so does the try of an object whose reply was lost", async () => {
    const { page, client, visit } = await signedIn(newPage);
    await client.spaces.putType("home", {
      xKey: "tea",
      name: "Tea",
      properties: [{ xKey: "note", kind: "text" }],
    });
    await visit("spaces/home/type/tea");
    await press(page, "Add filter");
    await field(page, "Value").fill("smok");
    await page.reload();
    await press(page, "Add filter");
    expect(await field(page, "Value").inputValue()).toBe("smok");
    await press(page, "Cancel");
    await press(page, "Add filter");
    expect(await field(page, "Value").inputValue()).toBe("");
    await press(page, "Cancel");

    for (const [first, second] of [
      ["Sencha", "Sencha"],
      ["Assam", "Matcha"],
    ] as const) {
      await visit("spaces/home/type/tea");
      await page.route("**/changes*", (route) => route.fetch().then(() => route.abort()), { times: 1 });
      await press(page, "New Tea");
      await field(page, "Name").fill(first);
      await press(page, "Create");
      await shows(page.getByRole("alert"), "does not answer");
      await page.reload();
      await press(page, "New Tea");
      await field(page, "Name").fill(second);
      await press(page, "Create");
      await page.waitForURL(/object/);
    }
    const { objects } = await client.spaces.query("home", { type: "tea", sort: "name" });
    expect(objects.map(({ name }) => name)).toEqual(["Assam", "Matcha", "Sencha"]);
  });

  test("an MCP server's address that was changed elsewhere too is shown in both versions", async () => {
    const { page, client, url, visit } = await signedIn(newPage, { home: tempFolder({}) });
    await client.mcpServers.set("s", { url: `${url}/v1` });
    await visit("settings/servers");
    await press(page, "Edit s");
    await field(page, "Address").fill(`${url}/v2`);
    await client.mcpServers.update("s", { url: `${url}/v3` });
    await press(page, "Save");
    const conflict = page.getByRole("region", { name: "Conflict" });
    await shows(conflict, "/v2");
    await shows(conflict, "/v3");
    expect((await client.mcpServers.get("s")).url).toBe(`${url}/v3`);
    await press(page, "Keep mine");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    expect((await client.mcpServers.get("s")).url).toBe(`${url}/v2`);
  });

  test("a rollback and a promotion show the edit by hand that they would replace", async () => {
    const { page, client, visit } = await signedIn(newPage);
    const source = (days: string) => `name: billing\ninstructions: Refunds take ${days} days.\n`;
    for (const days of ["five", "three", "nine"])
      await client.deploy({
        target: "team",
        files: { "agents/billing.yaml": source(days) },
        stage: days === "nine",
      });
    await client.agents.add(source("eleven"));
    for (const [release, button, days] of [
      [1, "Roll back to", "five"],
      [3, "Promote", "nine"],
    ] as const) {
      await visit(`releases/team/${release}`);
      await press(page, `${button} release ${release}`);
      await shows(page.locator("dialog .hljs-deletion"), "eleven days");
      await shows(page.locator("dialog .hljs-addition"), `${days} days`);
      await press(page, "Cancel");
    }
  });

  test("a search of memories is repeated after a change there, and not at every refresh", async () => {
    const { page, client, visit } = await signedIn(newPage);
    await client.memories.add({ text: "Likes green tea." });
    let searches = 0;
    page.on("request", (request) => request.url().includes("query=tea") && searches++);
    await visit("spaces/home/memories?q=tea");
    await shows(page.getByRole("article"), "green tea");
    await Promise.all([page.waitForResponse(/aggregate/), page.evaluate(COME_BACK)]);
    expect(searches).toBe(1);
    await press(page, "Edit this memory");
    await field(page, "Memory").fill("Likes black tea.");
    await press(page, "Save");
    await shows(page.getByRole("article"), "black tea");
    await press(page, "Delete this memory");
    await press(page, "Delete");
    await shows(page.getByRole("main"), "No memory matches");
  });
});
