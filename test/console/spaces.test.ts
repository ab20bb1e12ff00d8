import { expect, test } from "vitest";
import { serve } from "../network/server.ts";
import { eventually, OWNER } from "../server/served.ts";
import { describeInBrowser } from "../support/browser.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { COUNTER, farmAndCall, READING } from "./furnished.ts";
import { checkLooks } from "./looks.ts";
import { field, follow, MARKUP, mistakeAt, press, shows, signedIn } from "./signed-in.ts";

const creating = (app: object) => `(await use("miniapp@v1").create(space, ${JSON.stringify(app)})).id`;

describeInBrowser("the console's spaces", (newPage) => {
  test("the editor merges with the agent's edits, and the caret keeps its place", async () => {
    const { page, client, value, visit } = await signedIn(newPage);
    const [{ id }] = (await client.spaces.change("home", [
      { op: "create", markdown: "Tea.\r\n\r\nCake" },
    ])) as any;
    const stored = async () => (await client.spaces.get("home", id)).markdown;
    const edit = (oldText: string, newText: string) =>
      value(`await use("any@v1").edit_markdown(space, "${id}", ${JSON.stringify([{ oldText, newText }])})`);
    await visit(`spaces/home/object/${id}`);
    await press(page, "Edit");
    const editor = field(page, "Markdown");

    // The agent writes after the editor has sent its text, and before the server has it.
    await page.route("**/merge*", (route) => edit("Tea.", "Green tea.").then(() => route.continue()), {
      times: 1,
    });
    await editor.press("Control+End");
    await page.keyboard.insertText(" and jam");
    await eventually(async () => expect(await editor.inputValue()).toBe("Green tea.\n\nCake and jam"));

    await edit("Green tea.", "Green tea at five.");
    await edit("jam", "jam\r\nCups");
    await eventually(async () => expect(await editor.inputValue()).toContain("Cups"));
    await page.keyboard.type("!");
    await follow(page, "Runs");
    await eventually(async () =>
      expect(await stored()).toBe("Green tea at five.\r\n\r\nCake and jam!\r\nCups"),
    );
  });

  test("text that could not be saved stays, and is saved when the server is back", async () => {
    const { page, client, visit } = await signedIn(newPage);
    await visit("spaces/home/type/page");
    await press(page, "New Page");
    await field(page, "Name").fill("Plan");
    await press(page, "Create");
    await page.route("**/merge*", (route) => route.abort(), { times: 1 });
    await field(page, "Markdown").fill("Buy tea");
    await shows(page.getByRole("alert"), "Your text is kept");
    await shows(page.locator(".body > header"), "Saved");
    expect((await client.spaces.query("home", { markdown: true })).objects).toMatchObject([
      { name: "Plan", markdown: "Buy tea" },
    ]);
  });

  test("a save whose reply was lost is stored once, with what was typed after it", async () => {
    const { page, client, visit } = await signedIn(newPage);
    const [{ id }] = (await client.spaces.change("home", [{ op: "create", markdown: "Buy" }])) as any;
    await visit(`spaces/home/object/${id}`);
    await press(page, "Edit");
    await page.route("**/merge*", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await field(page, "Markdown").fill("Buy 15");
    await shows(page.getByRole("alert"), "Your text is kept");
    await field(page, "Markdown").fill("Buy 150 cups");
    await shows(page.locator(".body > header"), "Saved");
    expect((await client.spaces.get("home", id)).markdown).toBe("Buy 150 cups");
  });

  test("two edits of the same words are shown apart, until one is chosen", async () => {
    const { page, client, visit } = await signedIn(newPage);
    const [{ id }] = (await client.spaces.change("home", [{ op: "create", markdown: "Pay 150" }])) as any;
    await visit(`spaces/home/object/${id}`);
    await press(page, "Edit");
    const other = () => client.spaces.change("home", [{ op: "update", id, markdown: "Pay 200" }]);
    await page.route("**/merge*", (route) => other().then(() => route.continue()), { times: 1 });
    await field(page, "Markdown").fill("Pay 175");
    const conflict = page.getByRole("region", { name: "Conflict" });
    await shows(conflict, "Pay 200");
    await press(page, "Read");
    await shows(page.locator(".body pre"), "Pay 200");
    await checkLooks(page, "conflict-note");
    await press(page, "Keep mine");
    await eventually(async () =>
      expect((await client.spaces.get("home", id)).markdown?.trim()).toBe("Pay 175"),
    );
    expect(await conflict.count()).toBe(0);
  });

  test("a type's table sorts and pages, and an object is found, changed, deleted and restored", async () => {
    const { page, client, visit } = await signedIn(newPage);
    await client.spaces.putType("home", { xKey: "tea", properties: [{ xKey: "tins", kind: "number" }] });
    const teas = Array.from({ length: 60 }, (_, tins) => ({ name: `Blend${tins}`, properties: { tins } }));
    await client.spaces.change(
      "home",
      teas.map((tea) => ({ op: "create", type: "tea", ...tea })),
    );
    await visit("spaces/home/type/tea");
    await press(page, "tins");
    await shows(page.locator("tbody tr").first(), "Blend0");
    await press(page, "Next");
    await shows(page.locator("tbody tr").first(), "Blend50");

    await field(page, "Search this space").fill("blend7");
    await page.keyboard.press("Enter");
    await page.locator("a.card", { hasText: "Blend7" }).click();
    await press(page, "Properties");
    await field(page, "tins").fill("700");
    await press(page, "Save");
    await shows(page.locator(".pairs"), "700");
    await press(page, "Delete Blend7");
    await press(page, "Delete");
    await shows(page.locator("h1"), "tea");
    await follow(page, "Deleted");
    await press(page, "Restore Blend7");
    await shows(page.getByRole("main"), "Nothing is deleted");
    expect((await client.spaces.query("home", { type: "tea", filter: { tins: 700 } })).objects).toHaveLength(
      1,
    );
  });

  test("a memory is added, corrected and forgotten", async () => {
    const { page, client, visit } = await signedIn(newPage);
    await visit("spaces/home/memories");
    await press(page, "Add memory");
    await field(page, "Memory").fill("Lives in Oslo.");
    await press(page, "Save");
    await press(page, "Edit this memory");
    await field(page, "Memory").fill("Lives in Rome.");
    await field(page, "Importance").fill("");
    await press(page, "Save");
    await shows(mistakeAt(page, "Importance"), "Every memory has one");
    await field(page, "Importance").fill("0.9");
    await press(page, "Save");
    await shows(page.locator(".memory > p"), "Rome");
    await field(page, "Show corrected ones").check();
    await shows(page.locator("del"), "Oslo");
    await press(page.locator(".memory", { hasText: "Rome" }), "Delete this memory");
    await press(page, "Delete");
    await shows(page.getByRole("main"), "No memories yet");
    expect((await client.memories.list({ superseded: true })).memories).toEqual([]);
  });

  test("facts are proposed from a transcript, and only those that stay ticked are added", async () => {
    const model = await scriptedModel(READING);
    const { page, client, visit } = await signedIn(newPage, { config: model.config });
    const { farm, call } = await farmAndCall(client);
    await visit(`spaces/home/object/${call}`);
    await press(page, "Propose facts");
    await press(page, "Propose");
    await field(page, "Kato Farms wants orders by 1 April.").uncheck();
    await shows(page.getByRole("link", { name: /Inbox/ }), "1");
    await press(page, "Add 1 fact");
    await shows(page.locator(".fact").first(), "added");
    const { markdown } = await client.spaces.get("home", farm);
    expect(markdown).toContain("~~ships in May~~");
    expect(markdown).not.toContain("1 April");

    await follow(page.locator(".fact").first(), "Kato Farms");
    await follow(page.locator(".markdown"), "Call with the farm");
    await shows(page.locator("h1"), "Call with the farm");
  });

  test("a mini app keeps its state, and hears the agent's change", async () => {
    const { page, value, visit } = await signedIn(newPage);
    await visit(
      `spaces/home/object/${await value(creating({ name: "Cups", html: COUNTER, state: { cups: 2 } }))}`,
    );
    const app = page.frameLocator("iframe");
    await shows(app.locator("output"), "2");
    await app.getByRole("button").click({ clickCount: 3 });
    await eventually(async () =>
      expect(await value('await use("miniapp@v1").get_state(space, "Cups")')).toEqual({ cups: 5 }),
    );
    await value('await use("miniapp@v1").set_state(space, "Cups", { cups: 90 })');
    await shows(app.locator("output"), "90");
  });

  test("a mini app cannot call the API, read the token or send a request elsewhere", async () => {
    const other = await serve();
    const { page, value, visit, url, logs, faults } = await signedIn(newPage);
    // It is even handed the token, so that only the frame stands in its way.
    const html = `<pre></pre><button onclick="location = '${other.url}/left'">Leave</button><script type="module">
      const tries = {
        api: () => fetch("${url}/secrets", { headers: { authorization: "Bearer ${OWNER}" } }),
        plain: () => fetch("${url}/secrets", { mode: "no-cors" }),
        other: () => fetch("${other.url}", { mode: "no-cors" }),
        image: () => Object.assign(new Image(), { src: "${other.url}/a.png" }).decode(),
        storage: () => localStorage.getItem("anyrt.token"),
        parent: () => parent.localStorage.getItem("anyrt.token"),
        top: () => { top.location = "${other.url}"; },
        popup: () => open("${other.url}").closed,
        state: () => miniapp.getState(),
      };
      const worked = [];
      for (const [name, attempt] of Object.entries(tries)) try { await attempt(); worked.push(name); } catch {}
      document.querySelector("pre").textContent = "Worked: " + worked + ".";
    </script>`;
    await visit(`spaces/home/object/${await value(creating({ name: "Nosy", html }))}`);
    const app = page.frameLocator("iframe");
    await shows(app.locator("pre"), "Worked: state.");
    expect(other.connections()).toBe(0);
    faults.length = 0;
    await app.getByRole("button").click();
    await eventually(() => expect(faults.join()).toContain("frame-src"));
    expect(other.seen).toEqual([]);
    expect(logs.filter(({ route }) => route === "/secrets")).toEqual([]);
    faults.length = 0;
  });

  test("markup in a name stays text on every page that shows it", async () => {
    const { page, client, visit } = await signedIn(newPage);
    const type = {
      xKey: "t",
      name: MARKUP,
      properties: [{ xKey: "p", name: MARKUP, kind: "text" as const }],
    };
    await client.spaces.putType("home", type);
    const [object] = await client.spaces.change("home", [
      {
        op: "create",
        type: "t",
        name: MARKUP,
        properties: { p: MARKUP },
        markdown: `${MARKUP} [[${MARKUP}]]`,
      },
      { op: "create", type: "agent_skill", name: MARKUP },
    ]);
    await client.memories.add({ text: MARKUP });
    await client.agents.add({
      name: "a",
      description: MARKUP,
      tools: [{ name: "t", type: "client", description: MARKUP }],
    });
    await client.triggers.create({ name: "t", on: "webhook", prompt: MARKUP });
    const places = {
      "spaces/home/type/t": "td.main",
      [`spaces/home/object/${object!.id}`]: ".markdown",
      "spaces/home/search/bold": "a.card strong",
      "spaces/home/memories": ".memory",
      [`programs/skill/home/${encodeURIComponent(MARKUP)}`]: "h1:has(+ .about .badge)",
      "agents/a": ".tool",
      "triggers/t": ".pairs",
    };
    for (const [place, selector] of Object.entries(places)) {
      await visit(place);
      await shows(page.locator(selector), MARKUP);
      expect(await page.locator("main img, main b").count(), place).toBe(0);
    }
  });
});
