import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { describeInBrowser } from "../support/browser.ts";
import { furnished } from "./furnished.ts";
import { checkLooks } from "./looks.ts";
import { shows, signedIn } from "./signed-in.ts";

/** A name, an address, words that it shows, and the buttons that lead there. */
type Stop = [string, string, string, ...string[]];

async function tour({ page, visit }: { page: Page; visit(place: string): unknown }, stops: Stop[]) {
  for (const [name, place, words, ...buttons] of stops) {
    await visit(place);
    for (const button of buttons) await page.getByRole("button", { name: button }).first().click();
    await shows(page.getByRole("main"), words);
    expect(await page.getByRole("alert").allInnerTexts(), name).toEqual([]);
    await checkLooks(page, name);
    if (buttons.length > 0) await page.keyboard.press("Escape");
  }
}

describeInBrowser("every page of the console", (newPage) => {
  test("says what to do in a new home", { timeout: 300_000 }, async () => {
    await tour(await signedIn(newPage), [
      ["new-chats", "chats", "First, add a model"],
      ["new-inbox", "inbox", "Nothing waits for you"],
      ["new-notebook", "notebook", "Shift+Enter"],
      ["new-agents", "agents", "No agents yet"],
      ["new-programs", "programs", "anyrt deploy"],
      ["new-spaces", "spaces/home/type/page", "Add one here"],
      ["new-memories", "spaces/home/memories", "No memories yet"],
      ["new-proposals", "spaces/home/type/enrich_proposal", "No proposals yet"],
      ["new-mini-apps", "spaces/home/type/miniapp", "No mini apps yet"],
      ["new-deleted", "spaces/home/deleted", "Nothing is deleted"],
      ["new-runs", "runs", "Nothing has run yet"],
      ["new-triggers", "triggers", "No triggers of your own"],
      ["new-secrets", "secrets", "No secrets yet"],
    ]);
  });

  test("fits a wide and a narrow screen, and passes axe", { timeout: 600_000 }, async () => {
    const home = await furnished(newPage);
    const { farm, proposal, app, turn } = home.ids;
    const agent = "agents/shop%2Fsupport";
    const stock = "programs/program/home/stock@v1";
    await tour(home, [
      ["chat", "chats/open/Late orders", "Allow refund?"],
      ["chat-new", "chats/new/shop%2Fsupport", "The signed-in customer"],
      ["inbox", "inbox", "To review"],
      ["agent-tools", agent, "Print a label for an order."],
      ["tool-kinds", agent, "Webhook Tool", "Add Tool"],
      ["tool-apps", agent, "team:labels@v1", "Add Tool", "App Tool"],
      ["tool-hook", agent, "Signing secret", "Add Tool", "Webhook Tool"],
      ["tool-openapi", agent, "Base URL", "Add Tool", "OpenAPI Tools"],
      ["tool-connector", agent, "Add server", "Add Tool", "Connector Tool"],
      ["tool-call", agent, "Authentication", "Edit refund"],
      ["tool-setup", agent, "carrier", "Configure Setup"],
      ["tool-try", agent, "This is a real call", "Try"],
      ["agent-settings", `${agent}/settings`, "What it may reach"],
      ["agent-prompt", `${agent}/prompt`, "Instructions"],
      ["agent-source", `${agent}/source`, "require_approval"],
      ["program", stock, "tins < 12"],
      ["program-listing", `${stock}/listing`, "[getter]"],
      ["program-revisions", `${stock}/revisions`, "tins < 5"],
      ["program-shipped", "programs/program/agent/enrich@v1", "passages.ts"],
      ["program-new", "programs/new", "Greet someone"],
      ["skill", "programs/skill/home/_tone", "Tin & Leaf"],
      ["prompt", "programs/prompt", "_core"],
      ["space-table", "spaces/home/type/tea", "Kato Farms"],
      ["space-form", "spaces/home/type/tea", "Supplier", "New Tea"],
      ["space-object", `spaces/home/object/${farm}`, "Linked from"],
      ["space-editor", `spaces/home/object/${farm}`, "Saved", "Edit"],
      ["space-search", "spaces/home/search/farm", "Shizuoka"],
      ["memories", "spaces/home/memories", "Prefers short answers."],
      ["proposal", `spaces/home/object/${proposal}`, "Add 2 facts"],
      ["mini-app", `spaces/home/object/${app}`, "State"],
      ["runs", "runs", "Refund the shipping"],
      ["run", `runs/${turn}`, "entries"],
      ["triggers", "triggers", "stock-check"],
      ["trigger-new", "triggers", "Reminder", "New trigger"],
      ["trigger", "triggers/stock-check", "It has not run yet."],
      ["secrets", "secrets", "shop_key"],
      ["settings", "settings", "openai-compatible/scripted"],
    ]);
  });

  test("fits and passes too where it changes or removes something", { timeout: 600_000 }, async () => {
    const home = await furnished(newPage);
    const { client } = home;
    const headers = { Authorization: "Bearer ${secret:shop_key}", "X-Team": "tea" };
    await client.mcpServers.set("docs", { url: `${home.url}/none`, headers });
    await client.workspace("home").secrets.set("own_key", "a-key-of-this-space", { hosts: ["api.example"] });
    await client.trustedHosts.add("docs.example");
    await client.triggers.create({
      name: "new-teas",
      on: { type: "tea" },
      program: "remind@v1",
      args: { text: "Taste it." },
    });
    const [sencha] = (await client.spaces.query("home", { filter: { name: "Sencha" } })).objects;
    const filtered = `spaces/home/type/tea?where=${encodeURIComponent('[["tins","min",10]]')}`;
    await tour(home, [
      ["trigger-edit", "triggers/stock-check", "Monday", "Edit"],
      ["trigger-watch", "triggers/new-teas", "Is created", "Edit"],
      ["secret-change", "secrets", "keep the one", "Change shop_key"],
      ["secret-share", "secrets", "None yet", "Share shop_key"],
      ["secret-delete", "secrets", "in its tool refund", "Delete shop_key"],
      ["model", "settings", "Context window", "Change codegen"],
      ["servers", "settings/servers", "not listed its tools"],
      ["server-edit", "settings/servers", "Prefix", "Edit docs"],
      ["server-sign-in", "settings/servers", "MCP server", "Sign in to docs"],
      ["network", "settings/network", "127.0.0.1"],
      ["space-access", "settings/space", "docs.example"],
      ["usage", "settings/usage", "Used by"],
      ["space-filtered", filtered, "Gyokuro"],
      ["space-filter", filtered, "Condition", "Add filter"],
      ["space-type", "spaces/home/properties/tea", "One choice"],
      ["space-property", "spaces/home/properties/tea", "More choices", "Edit Kind"],
      ["space-links", `spaces/home/object/${sencha?.id}`, "Supplier", "Properties"],
      ["memory-edit", "spaces/home/memories", "Importance", "Edit this memory"],
    ]);
  });
});
