import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { GATE, testTools } from "../server/served.ts";
import { describeInBrowser } from "../support/browser.ts";
import { field, follow, press, shows, signedIn } from "./signed-in.ts";

describeInBrowser("the console's runs", (newPage) => {
  test("the notebook keeps its variables, and a cell's trace replays and exports", async () => {
    const { page, client, visit } = await signedIn(newPage);
    await visit("notebook");
    await field(page, "Code of cell 1").fill(
      'const made = await use("any@v1").create_object(space, { name: "Tea" })',
    );
    await page.keyboard.press("Shift+Enter");
    await shows(page.getByRole("region", { name: "Cell 1" }), "Done");
    await page.reload();
    await field(page, "Code of cell 2").fill("made.name.toUpperCase()");
    await page.keyboard.press("Shift+Enter");
    await shows(page.getByRole("region", { name: "Cell 2" }), "TEA");

    await follow(page.getByRole("region", { name: "Cell 1" }), "Trace");
    await field(page, "Writes").check();
    await shows(page.locator(".detail"), '"name": "Tea"');
    await press(page, "Replay");
    await shows(page.getByRole("main"), "The replay gave the same result");
    const [saved] = await Promise.all([page.waitForEvent("download"), press(page, "Export")]);
    expect(await client.replay({ exported: readFileSync(await saved.path()) })).toMatchObject({ same: true });
    expect((await client.spaces.query("home")).objects).toHaveLength(1);
  });

  test("a trace opens on what the run did, and not on the code of a library that it loaded", async () => {
    const { page, client, visit } = await signedIn(newPage);
    const json = { code: "new Headers(); await sleep(1)" };
    await visit(`runs/${(await client.request<{ runId: string }>("POST", "/cells", { json })).runId}`);
    await shows(page.getByRole("option").first(), "guest.library");
    expect(await page.getByRole("region", { name: "Entry" }).getByRole("heading").innerText()).toMatch(
      /sleep/,
    );
  });

  test("a slow cell's result shows when it ends, although it makes no event", async () => {
    const { tools, openGate, atGate } = testTools();
    const { page, visit } = await signedIn(newPage, { tools });
    // With no long intervals, the console never refreshes the whole page by itself.
    await page.addInitScript(
      "const every = setInterval; setInterval = (work, ms) => ms < 5000 && every(work, ms)",
    );
    await visit("notebook");
    await page.reload();
    await field(page, "Code of cell 1").fill(`${GATE}; 6 * 7`);
    await page.keyboard.press("Shift+Enter");
    await atGate();
    await shows(page.getByRole("main"), "Running");
    openGate();
    await shows(page.locator(".output"), "42");
  });

  test("a trace of 10,000 effects draws only the rows in view, and the keys reach its end", async () => {
    const tools = { echo: { readOnly: true, execute: (input: unknown) => input } };
    const { page, cell, visit } = await signedIn(newPage, { tools, config: { limits: { effects: 10_010 } } });
    const code = `const { echo } = use("tools@v1");
      for (let n = 0; n < 10000; n += 50) await Promise.all(Array.from({ length: 50 }, (_, k) => echo({ n: n + k })));`;
    await visit(`runs/${(await cell(code)).runId}`);
    await field(page, "Filter the timeline").fill('{"n":');
    await shows(page.locator(".timeline > header"), "10,000 entries");
    await page.getByRole("listbox").press("End");
    await shows(page.locator(".detail"), '"n": 9999');
    await shows(page.getByRole("option", { selected: true }), "9999");
    expect(await page.getByRole("option").count()).toBeLessThan(50);
  });

  test("a trigger is made, run and paused, and the list has its next and last runs", async () => {
    const { page, client, visit } = await signedIn(newPage);
    await client.programs.save("tick@v1", "/** Tick. */\nexport function main() { return 1; }");
    await visit("triggers");
    await press(page, "New trigger");
    await field(page, "Name").fill("yearly");
    await field(page, "When").selectOption("On a cron schedule");
    await field(page, "Schedule").fill("every year");
    await field(page, "Action").selectOption("Run a program");
    await field(page, "Program").fill("tick@v1");
    await press(page, "Create");
    await shows(page.getByRole("alert"), "every year");
    await field(page, "Schedule").fill("0 0 29 2 *");
    await press(page, "Create");
    await press(page, "Run now");
    await shows(page.getByRole("table"), "Done");
    await follow(page, "Back");
    await shows(page.getByRole("row", { name: /yearly .* Active .* in \d+ \w+ Done/ }), "tick@v1");
    await follow(page, "yearly");
    await press(page, "Pause");
    await shows(page.locator(".about"), "Paused");
    expect((await client.triggers.get("yearly")).state).toBe("paused");
  });

  test("a webhook's trigger is given a signature, and its key no host", async () => {
    const { page, client, visit } = await signedIn(newPage);
    await visit("triggers");
    await press(page, "New trigger");
    await field(page, "Name").fill("paid");
    await field(page, "When").selectOption("On a webhook");
    await field(page, "Signature").selectOption("Stripe");
    await field(page, "Secret").fill("signing");
    await field(page, "Action").selectOption("Send a prompt");
    await field(page, "Prompt").fill("Thank them.");
    await press(page, "Create");
    await shows(page.locator(".pairs"), "stripe, with the secret signing");

    await visit("secrets");
    await press(page, "Add secret");
    await field(page, "Name").fill("signing");
    await field(page, "Value").fill("whsec_of_stripe");
    await press(page, "Store");
    await shows(page.getByRole("table"), "No host");
    expect(await client.secrets.list()).toMatchObject([{ name: "signing", hosts: [] }]);
  });

  test("a secret is stored and never shown, and a wrong token is turned away", async () => {
    const { page, client, visit } = await signedIn(newPage);
    expect(page.url()).not.toContain("token");
    await visit("secrets");
    await press(page, "Add secret");
    await field(page, "Name").fill("key");
    await field(page, "Value").fill("never-to-be-shown");
    await field(page, "Hosts").fill("a.example.com, b.example.com");
    await press(page, "Store");
    await press(page, "Change key");
    expect(await field(page, "Value").inputValue()).toBe("");
    expect(await client.secrets.list()).toMatchObject([
      { name: "key", hosts: ["a.example.com", "b.example.com"] },
    ]);

    await visit("settings");
    await press(page, "Sign out");
    await field(page, "Token").fill("wrong");
    await press(page, "Sign in");
    await shows(page.getByRole("alert"), "unknown, revoked or expired");
  });
});
