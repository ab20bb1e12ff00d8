import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { guarded } from "../connector-tools/guarded.ts";
import { everything } from "../connector-tools/servers.ts";
import { serve } from "../network/server.ts";
import { eventually } from "../server/served.ts";
import { describeInBrowser } from "../support/browser.ts";
import { tempFolder } from "../support/folders.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { violationsOf } from "./accessible.ts";
import { LABELS } from "./furnished.ts";
import { checkLooks } from "./looks.ts";
import { field, follow, mistakeAt, press, say, shows, signedIn } from "./signed-in.ts";

const dialogOf = (page: Page) => page.getByRole("dialog").last();
const card = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

async function addTool(page: Page, kind: string) {
  await press(page, "Add Tool");
  await page.getByRole("button", { name: new RegExp(`^${kind}`) }).click();
  return page.getByRole("dialog", { name: "Add a tool" });
}

async function submit(page: Page, button: string) {
  await press(dialogOf(page), button);
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

describeInBrowser("the console's agents", (newPage) => {
  test("a call tool is added in the Tools tab, with a secret and a context field, and a chat then uses it", async () => {
    const shop = await serve((_, response) => response.end("shipped"));
    const model = await scriptedModel([
      runCell('await use("tools@v1").find_order({ id: "A 17" })'),
      "It is on its way.",
    ]);
    const { page, client } = await signedIn(newPage, {
      config: { ...model.config, network: { allow: [shop.host] } },
    });
    await follow(page, "Agents");
    await press(page, "New agent");
    await field(page, "Name").fill("Shop support");
    await press(page, "Create");
    await shows(mistakeAt(page, "Name"), "Enter ");
    await field(page, "Name").fill("shop/support");
    await submit(page, "Create");
    await press(page, "Add Field");
    await field(page, "Name").fill("customer");
    await field(page, "Required").check();
    await submit(page, "Save");

    const form = await addTool(page, "Call Tool");
    await field(form, "Name").fill("find_order");
    await field(form, "URL").fill(` ${shop.url}/{{context.customer}}/orders/{id} `);
    await press(form, "Add argument");
    await field(form, "Argument").fill("order");
    await field(form, "Authentication").selectOption("Bearer");
    await press(form, "New secret");
    await field(dialogOf(page), "Name").fill("shop_key");
    await field(page, "Value").fill("the-key-of-the-shop");
    await press(page, "Store");
    await page.getByRole("dialog", { name: "Add a secret" }).waitFor({ state: "detached" });
    await field(form, "Require Approval").check();
    await press(form, "Add");
    await shows(mistakeAt(page, "URL"), "{id} is not in input_schema");
    await field(form, "Argument").fill("id");
    await submit(page, "Add");

    await follow(page, "Chat");
    await field(page, "customer").fill("c_42");
    await say(page, "Where is my order?");
    await press(page, "Approve");
    await shows(page.getByRole("log"), "It is on its way.");
    expect(shop.seen).toMatchObject([
      { url: "/c_42/orders/A%2017", headers: { authorization: "Bearer the-key-of-the-shop" } },
    ]);
    expect(model.toolResults()[0]).toContain("shipped");
    expect((await client.agents.get("shop/support")).source).not.toContain("the-key");
  });

  test("an app is found, set up through forms made from its schema, and tried", async () => {
    const { page, client, visit } = await signedIn(newPage);
    await client.deploy({ target: "team", files: { "programs/labels@v1.ts": LABELS } });
    await client.agents.add({ name: "post" });
    await visit("agents/post");
    await addTool(page, "App Tool");
    await field(page, "Search for an app").fill("label ORDER");
    await page.getByRole("button", { name: "team:labels@v1" }).click();
    await field(page, "carrier").selectOption("UPS");
    await submit(page, "Add");
    await press(page, "Configure Setup");
    await field(page, "sender").fill("Tin");
    await submit(page, "Save");
    await press(page, "Configure Default Inputs");
    await field(page, "copies").fill("3");
    await submit(page, "Save");
    await field(page, "Require Approval").check();
    await eventually(async () =>
      expect((await client.agents.get("post")).source).toContain("require_approval"),
    );

    await press(page, "Try");
    await field(page, "order").fill("A-1");
    await press(page, "Run");
    await press(page, "Approve");
    await shows(card(page, "Result"), "UPS Tin A-1 3");
  });

  test("a connector's tools are chosen from its list, and one is tried", async () => {
    const { page, client, visit } = await signedIn(newPage, { config: { mcpServers: { demo: everything } } });
    await client.agents.add({ name: "a" });
    await visit("agents/a");
    await addTool(page, "Connector Tool");
    await field(page, "echo").check();
    await field(page, "Filter the tools").fill("sum");
    await field(page, "get-sum").check();
    await submit(page, "Add 2 tools");
    expect((await client.agents.get("a")).tools).toEqual(["echo", "get_sum"]);

    await press(card(page, "get_sum"), "Try");
    await field(page, "a").fill("20");
    await field(page, "b").fill("22");
    await press(page, "Run");
    await shows(card(page, "Result"), "42");
  });

  test("each other kind of tool is added by its form", async () => {
    const document = {
      openapi: "3.0.0",
      paths: { "/a": { get: { operationId: "a" }, put: { operationId: "b" } } },
    };
    const api = await serve((_, response) => response.end(JSON.stringify(document)));
    const { page, client, visit } = await signedIn(newPage, { config: { network: { allow: [api.host] } } });
    for (const name of ["a", "writer"]) await client.agents.add({ name });
    await visit("agents/a");
    const forms: Record<string, () => Promise<unknown>> = {
      Agent: () => field(page, "Agent").selectOption("writer"),
      Webhook: async () => [
        await field(page, "Webhook URL").fill(api.url),
        await field(page, "Headers").fill("X-At: 9:30\n"),
      ],
      OpenAPI: () => field(page, "Document").fill(`${api.url}/openapi.json`),
      Client: () => field(page, "It changes nothing").check(),
      Host: () => field(page, "Its name in the host").fill("findOrder"),
    };
    for (const [kind, fill] of Object.entries(forms)) {
      await addTool(page, `${kind} Tool`);
      await field(page, "Name").fill(kind);
      await fill();
      await submit(page, "Add");
    }
    expect(JSON.parse((await client.agents.get("a")).source).tools).toEqual([
      { name: "Agent", type: "agent", agent: { name: "writer" } },
      { name: "Webhook", type: "hook", hook: { url: api.url, headers: { "X-At": "9:30" } } },
      { name: "OpenAPI", type: "openapi", openapi: { document: `${api.url}/openapi.json` } },
      { name: "Client", type: "client", read_only: true },
      { name: "Host", type: "host", host: { tool_name: "findOrder" } },
    ]);
    await shows(card(page, "OpenAPI"), "2 tools");
  });

  test("approvals that are ticked at once are all saved, and keep the focus and a change made elsewhere", async () => {
    const { page, client, visit } = await signedIn(newPage);
    const tools = ["one", "two"].map((name) => ({ name, type: "client" as const }));
    await client.agents.add({ name: "a", tools });
    await visit("agents/a");
    const box = field(card(page, "one"), "Require Approval");
    await box.focus();
    await client.agents.add({ name: "a", tools: tools.map((tool) => ({ ...tool, description: "Newer" })) });
    await field(page, "Require Approval").evaluateAll((boxes: any[]) => boxes.map((each) => each.click()));
    const saved = { require_approval: true, description: "Newer" };
    await eventually(async () =>
      expect((await client.agents.get("a")).definition.tools).toMatchObject([saved, saved]),
    );
    await shows(card(page, "one"), "Newer");
    expect(await box.and(page.locator(":focus")).count()).toBe(1);
  });

  test("a stale tab keeps an approval that was added elsewhere, and what was typed in it", async () => {
    const { page, client, visit } = await signedIn(newPage);
    const add = (more: object) =>
      client.agents.add({ name: "a", tools: [{ name: "pay", type: "client", ...more }] });
    const stored = async () => (await client.agents.get("a")).definition.tools;
    await add({});
    await visit("agents/a");
    await press(page, "Edit pay");
    await field(page, "Description").fill("Mine");
    await add({ require_approval: true, description: "Theirs" });
    await press(page, "Save");
    await shows(card(page, "Conflict"), "Theirs");
    await shows(card(page, "Conflict"), "Mine");
    await checkLooks(page, "conflict-form");
    await press(page, "Keep mine");
    await submit(page, "Save");
    expect(await stored()).toMatchObject([{ require_approval: true, description: "Mine" }]);

    await add({});
    await follow(page, "Source");
    await expect.poll(() => field(page, "Source").inputValue()).not.toContain("Mine");
    await field(page, "Source").fill("name: a # Typed");
    await add({ require_approval: true });
    await press(page, "Save");
    await shows(page.locator(".hljs-addition").last(), "require_approval");
    await press(page, "Save");
    await shows(page.getByRole("alert"), "would undo");
    expect(await field(page, "Source").inputValue()).toBe("name: a # Typed");
    expect(await stored()).toMatchObject([{ require_approval: true }]);
    await press(page, "Keep mine");
    await eventually(async () => expect((await client.agents.get("a")).source).toBe("name: a # Typed"));
  });

  test("instructions outlast a change of tab and a reload, and a change elsewhere is shown beside them", async () => {
    const { page, client, visit } = await signedIn(newPage);
    await client.agents.add({ name: "a", instructions: "Old" });
    await visit("agents/a/settings");
    await field(page, "Instructions").fill("Be brief.");
    await field(page, "Description").fill("Mine");
    await follow(page, "Tools");
    await client.agents.add({ name: "a", instructions: "Old", description: "Theirs", shell: true });
    await page.reload();
    await follow(page.getByRole("main"), "Settings");
    expect(await field(page, "Instructions").inputValue()).toBe("Be brief.");
    await press(page, "Save");
    await shows(page.getByRole("alert"), "Nothing was saved");
    expect(await violationsOf(page)).toEqual([]);
    await press(page, "Take theirs");
    await field(page, "Hosts").fill("https://example.com/a");
    await press(page, "Save");
    await shows(mistakeAt(page, "Hosts"), "Enter a host with no scheme");
    await field(page, "Hosts").fill("");
    await press(page, "Save");
    await shows(page.locator(".toasts"), "a is saved");
    const saved = { name: "a", instructions: "Be brief.", description: "Theirs", shell: true };
    expect((await client.agents.get("a")).definition).toEqual(saved);
  });

  test("a deletion names what it breaks, and broken tools look broken and can each be deleted", async () => {
    const { page, client, visit } = await signedIn(newPage);
    await client.deploy({ target: "team", files: { "programs/labels@v1.ts": LABELS } });
    await client.secrets.set("key", "a-long-value", { hosts: ["api.example"] });
    await client.agents.add({ name: "writer" });
    const app = { program: "team:labels@v1", method: "print_label", setup: { carrier: "DHL" } };
    const call = { url: "https://api.example", auth: { type: "bearer", secret: "key" } } as const;
    await client.agents.add({
      name: "a",
      tools: [
        { name: "one", type: "app", app },
        { name: "two", type: "app", app },
        { name: "ask", type: "agent", agent: { name: "writer" } },
        { name: "get", type: "call", call },
      ],
    });
    for (const [place, name, tool] of [
      ["agents/writer", "writer", "ask"],
      ["secrets", "key", "get"],
    ]) {
      await visit(place!);
      await press(page, `Delete ${name}`);
      await shows(dialogOf(page), `The agent a, in its tool ${tool}`);
      expect(await violationsOf(page)).toEqual([]);
      await submit(page, "Delete");
    }
    await client.removeSpace("team");
    await visit("agents/a");
    await shows(card(page, "ask"), 'There is no agent "writer"');
    await shows(card(page, "get"), 'The secret "key" is not set');
    expect(await page.locator(".badge", { hasText: "Broken" }).count()).toBe(4);
    await checkLooks(page, "tools-broken");
    expect(await violationsOf(page)).toEqual([]);
    for (const name of ["one", "two"]) {
      await press(page, `Delete ${name}`);
      await submit(page, "Delete");
    }
    expect((await client.agents.get("a")).tools).toEqual(["ask", "get"]);
  });

  test("an MCP server is added and signed in to on the way to a connector tool", async () => {
    const site = await guarded({ authority: { code_challenge_methods_supported: ["S256"] } });
    const { page, client, visit } = await signedIn(newPage);
    await client.agents.add({ name: "a" });
    await visit("agents/a");
    await addTool(page, "Connector Tool");
    await press(page, "Add server");
    await field(page, "Name").fill("s");
    await field(page, "Address").fill(site.server.url);
    await press(page, "Add the server");
    await press(page, "Sign in to s");
    const opened = page.context().waitForEvent("page");
    await follow(page, `Sign in at ${site.host}`);
    await shows((await opened).locator("h1"), "mcp.s is connected");
    await (await opened).close();
    await field(page, "tell").check();
    await submit(page, "Add 1 tool");
    expect(await client.agents.callTool("a", "tell", {})).toMatchObject({ status: "ok" });
  });

  test("a new argument takes the focus, and a name that is there already is refused", async () => {
    const { page, client, visit } = await signedIn(newPage);
    await client.agents.add({ name: "a" });
    await visit("agents/a");
    await addTool(page, "Client Tool");
    await field(page, "Name").fill("pick");
    for (const name of ["id", "id "]) {
      await press(page, "Add argument");
      await page.keyboard.type(name);
    }
    const second = field(page, "Argument").last();
    await expect.poll(() => second.evaluate((input: any) => input.validationMessage)).toContain("already");
    await field(page, "Argument").first().fill("kind");
    await submit(page, "Add");
    expect((await client.agents.tools("a"))[0]?.inputSchema.required).toEqual(["kind", "id"]);
  });

  test("a form keeps the comments, a change made elsewhere, and a document that came from a file", async () => {
    const { page, client, runtime, visit } = await signedIn(newPage);
    const source = `# Mine.
name: a
tools:
  - { name: one, type: client }
  # The second.
  - name: two # By name.
    type: client
  - { name: api, type: openapi, openapi: { document: api.json, base_url: "https://example.com" } }
`;
    const folder = tempFolder({
      "api.json": '{ "openapi": "3.0.0", "paths": { "/a": { "get": { "operationId": "a" } } } }',
    });
    await runtime.agents.add(source, { folder });
    await visit("agents/a/settings");
    await field(page, "Programs").fill("any@v1, llm@v1");
    await runtime.agents.add(`${source}description: From elsewhere\n`, { folder });
    await press(page, "Save");
    await shows(page.locator(".about"), "From elsewhere");
    await follow(page, "Tools");
    await press(page, "Delete one");
    await submit(page, "Delete");
    await press(page, "Edit two");
    await field(page, "Name").fill("three");
    await submit(page, "Save");

    const saved = await client.agents.get("a");
    expect(saved.source).toMatch(
      /^# Mine.\nname: a\ntools:\n {2}# The second.\n {2}- name: three # By name.\n/,
    );
    expect(saved.definition.programs).toEqual(["any@v1", "llm@v1"]);
    expect((await client.agents.tools("a")).map(({ name }) => name)).toEqual(["three", "api_a"]);
  });
});
