import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { guarded } from "../connector-tools/guarded.ts";
import { describeInBrowser } from "../support/browser.ts";
import { tempFolder } from "../support/folders.ts";
import { checkLooks } from "./looks.ts";
import { choose, field, follow, press, shows, signedIn } from "./signed-in.ts";

/** All that the drafts have on the disk. */
const STORED = `new Promise((resolve) => { indexedDB.open("anyrt.drafts").onsuccess = ({ target: { result } }) => {
  result.transaction("anyrt.drafts").objectStore("anyrt.drafts").getAll().onsuccess = ({ target }) => resolve(JSON.stringify(target.result));
}; })`;

async function reopen(page: Page, button: string) {
  await page.reload();
  await press(page, button);
}

describeInBrowser("the console's forms", (newPage) => {
  test("half-typed JSON outlasts a reload and still blocks the save, until Cancel", async () => {
    const { page, visit } = await signedIn(newPage);
    await visit("triggers");
    await press(page, "New trigger");
    await field(page, "Action").selectOption("Run a program");
    await field(page, "Arguments").fill('{ "text": "Wat');
    await reopen(page, "New trigger");
    expect(await field(page, "Arguments").inputValue()).toBe('{ "text": "Wat');
    expect(await field(page, "Arguments").evaluate((area: any) => area.validity.valid)).toBe(false);
    await press(page, "Cancel");
    await press(page, "New trigger");
    await field(page, "Action").selectOption("Run a program");
    expect(await field(page, "Arguments").inputValue()).toBe("");

    await visit("settings/network");
    await field(page, "Private host").fill("printer.lo");
    await visit("spaces");
    await press(page, "New space");
    await field(page, "Name").fill("reci");
    await reopen(page, "New space");
    expect(await field(page, "Name").inputValue()).toBe("reci");
    await visit("settings/network");
    expect(await field(page, "Private host").inputValue()).toBe("printer.lo");
  });

  test("Try keeps its input, and a call or a firing that was stopped has not failed", async () => {
    const { page, client, visit } = await signedIn(newPage);
    const input_schema = { type: "object", properties: { colour: { type: "string" } } };
    await client.agents.add({ name: "a", tools: [{ name: "pick", type: "client", input_schema }] });
    await visit("agents/a");
    await press(page, "Try");
    await field(page, "colour").fill("green");
    await reopen(page, "Try");
    expect(await field(page, "colour").inputValue()).toBe("green");
    await press(page, "Run");
    await press(page, "Stop");
    await shows(page.getByRole("dialog").locator(".badge"), "Stopped");

    await client.programs.save(
      "nap@v1",
      "/** Sleep. */\nexport async function main() { await sleep(3_600_000); }",
    );
    await client.triggers.create({ name: "nap", cron: "0 9 1 1 *", program: "nap@v1" });
    await client.cancel((await client.triggers.fire("nap")).runId);
    await visit("triggers");
    await shows(page.getByRole("row", { name: /nap/ }), "Stopped");
    await follow(page, "nap");
    await shows(page.getByRole("table", { name: "" }).filter({ hasText: "Outcome" }), "Stopped\tTrace");
  });

  test("an MCP server's form keeps all but keys, and a token signs in", async () => {
    const site = await guarded();
    site.state.access.add("a-token-of-mine");
    const { page, client, visit } = await signedIn(newPage, { home: tempFolder({}) });
    await visit("settings/servers");
    await press(page, "Add server");
    await field(page, "Name").fill("s");
    await field(page, "Address").fill(`${site.url}/mcp/key-in-the-path`);
    await press(page, "Add header");
    await field(page, "Text").fill("Bearer key-in-a-header");
    expect(await page.evaluate(STORED)).toMatch(/^(?!.*key-in).*Authorization/);
    await field(page, "Address").fill(site.server.url);
    await reopen(page, "Add server");
    const values = ["Name", "Address", "Header", "Text"].map((label) => field(page, label).inputValue());
    expect(await Promise.all(values)).toEqual(["s", site.server.url, "Authorization", ""]);
    await press(page, "Remove header 1");
    await press(page, "Add the server");

    await press(page, "Sign in to s");
    await field(page, "Or give a token").fill(" a-token-of-mine ");
    await page.keyboard.press("Enter");
    await shows(page.getByRole("region", { name: "s", exact: true }), "1 tool.");
    await shows(page.getByRole("main"), "Signed in");
    expect(await client.secrets.list()).toMatchObject([{ name: "mcp.s", hosts: [site.host] }]);
    expect(await page.evaluate(STORED)).toBe("[]");
  });

  test("a choice is removed only while no object has it, and a fresh home's lists are refused nothing", async () => {
    const { page, client, visit } = await signedIn(newPage);
    const refused: string[] = [];
    page.on("response", (response) => response.status() >= 400 && refused.push(response.url()));
    await visit("spaces/home/type/miniapp");
    await shows(page.getByRole("main"), "No mini apps yet");
    await follow(page, "Proposals");
    await shows(page.getByRole("main"), "No proposals yet");
    expect(refused).toEqual([]);

    const kind = { xKey: "kind", name: "Kind", kind: "select" as const, options: ["green", "blak"] };
    await client.spaces.putType("home", { xKey: "tea", properties: [kind] });
    await client.spaces.change("home", [
      { op: "create", type: "tea", name: "Sencha", properties: { kind: "green" } },
    ]);
    await visit("spaces/home/properties/tea");
    await reopen(page, "Edit Kind");
    await checkLooks(page, "space-choices");
    await press(page, "Remove green");
    await shows(page.getByRole("alert"), '"Sencha" has "green" for "kind"');
    await page.keyboard.press("Escape");
    await choose(page.getByRole("button", { name: "Remove blak" }));
    await page.getByRole("button", { name: "Remove blak" }).waitFor({ state: "detached" });
    const tea = (await client.spaces.types("home")).find(({ xKey }) => xKey === "tea");
    expect(tea?.properties).toMatchObject([{ ...kind, options: ["green"] }]);
    await expect(
      client.spaces.removeType("home", "tea", { property: "kind", option: "green" }),
    ).rejects.toThrow("needs one option");
  });
});
