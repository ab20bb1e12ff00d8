import { expect, test } from "vitest";
import { testTools } from "../server/served.ts";
import { describeInBrowser } from "../support/browser.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { checkLooks } from "./looks.ts";
import { choose, field, follow, MARKUP, press, say, shows, signedIn } from "./signed-in.ts";

const billing = (days: string) => ({
  "agents/billing.yaml": `name: billing\ninstructions: Refunds take ${days} days.\n`,
});

describeInBrowser("the console's releases", (newPage) => {
  test("a staged release is tried in a chat, promoted and rolled back, and another is discarded", async () => {
    const model = await scriptedModel(
      ({ messages }) => /Refunds take \w+ days|Be a guide/.exec(JSON.stringify(messages))?.[0] ?? "",
    );
    const { page, client, visit } = await signedIn(newPage, { config: model.config });
    const states = async () => (await client.releases.list()).map(({ state }) => state);
    await visit("releases");
    await shows(page.getByRole("main"), "No releases yet");
    await checkLooks(page, "new-releases");
    await client.deploy({ target: "team", files: billing("five") });
    const files = { ...billing("three"), "agents/guide.yaml": "name: guide\ninstructions: Be a guide.\n" };
    await client.deploy({ target: "team", files, stage: true });
    await page.reload();
    await choose(page.getByRole("link", { name: "Release 2" }));
    await shows(page.locator(".hljs-addition"), "three days");
    await checkLooks(page, "release-staged");

    await follow(page, "Try in a chat");
    await field(page, "Agent").selectOption("guide");
    await shows(page.getByRole("main"), "Chat with guide");
    await checkLooks(page, "chat-staged");
    await say(page, "Who are you?");
    await shows(page.locator(".markdown"), "Be a guide");
    await shows(page.locator(".origins"), "Staged release 2 of team");
    await follow(page.locator(".turn > .facts"), "Trace");
    await page.getByRole("listbox").waitFor();
    await follow(page, "Staged release 2 of team");

    const dialog = page.getByRole("dialog");
    await choose(page.getByRole("button", { name: "Promote release 2" }));
    await shows(dialog.locator(".hljs-addition"), "three days");
    await choose(dialog.getByRole("button", { name: "Promote" }));
    await shows(page.getByRole("table"), "The promotion of 2");
    await follow(page, "Release 3");
    await press(page, "Roll back to release 1");
    await shows(dialog.locator(".hljs-addition"), "five days");
    await shows(dialog, "Removed\nagents/guide");
    await checkLooks(page, "release-rollback");
    await press(dialog, "Roll back");
    await shows(page.getByRole("table"), "A rollback to 1");
    await checkLooks(page, "releases");
    expect((await client.agents.get("billing")).source).toContain("five days");

    await client.deploy({ target: "team", files: billing("nine"), stage: true });
    await visit("releases/team/5?from=3");
    await shows(page.locator(".hljs-deletion"), "three days");
    await press(page, "Discard");
    await press(dialog, "Discard");
    await shows(page.locator(".page-head"), "No longer staged");
    expect(await states()).toEqual(["unused", "live", "past", "unused", "past"]);
  });
});

describeInBrowser("a turn in the console", (newPage) => {
  test("shows what it changed and what would stay, and is undone and restored, also for another tab", async () => {
    const { tools, openGate } = testTools();
    openGate();
    const code = `const c = use("any@v1");
for (const name of ["Menu", ${JSON.stringify(MARKUP)}]) await c.create_object(space, { name });
await use("tools@v1").gate();`;
    const model = await scriptedModel([runCell(code), "Made both."]);
    const { page, client, visit } = await signedIn(newPage, { tools, config: model.config });
    const pages = async () => (await client.spaces.query("home", { type: "page", sort: "name" })).objects;
    const { runId } = await client.ask("Make two pages", { chat: "c" });
    const menu = (await pages()).find(({ name }) => name === "Menu");
    await client.spaces.merge("home", menu!.id, { base: "", markdown: "Soup" });
    await visit("chats/open/c");
    const changes = page.locator(".changes");
    await choose(changes.locator("summary"));
    await shows(changes.getByRole("list", { name: /taken back/ }), `Created the object ${MARKUP}`);
    await shows(changes.getByRole("list", { name: /built on/ }), "Menu");
    await shows(changes.getByRole("list", { name: /no undo/ }), "gate");
    expect(await pages()).toHaveLength(2);
    await checkLooks(page, "chat-changes");
    await choose(page.getByRole("button", { name: "Undo 1 change" }));
    await shows(changes.locator("summary:focus"), "Undone");
    await shows(page.locator(".post"), "have been undone");
    expect(await pages()).toMatchObject([{ name: "Menu" }]);

    const second = await page.context().newPage();
    await second.goto(page.url().replace(/#.*/, `#/runs/${runId}`));
    await second.locator(".changes summary").click();
    await shows(second.getByRole("list", { name: "These would be restored" }), "Created the object");
    await checkLooks(second, "run-changes");
    await press(second, "Restore 1 change");
    await shows(second.locator(".changes summary"), "Undo…");
    expect(await pages()).toHaveLength(2);
    await page.evaluate('document.dispatchEvent(new Event("visibilitychange"))');
    await shows(changes.locator("summary"), "Undo…");

    await press(page, "Ask again");
    await shows(page.getByRole("dialog"), "may do it a second time");
    expect(await client.chats.list()).toHaveLength(1);
  });

  test("is edited or asked again in a fork, once though a reply is lost, with its files and earlier variables", async () => {
    const read = runCell('cups += 1; cups + " " + (await (await chatFile("a.txt")).text())');
    const model = await scriptedModel([
      runCell("let cups = 1"),
      "Set.",
      read,
      "First.",
      read,
      "Second.",
      "Third.",
    ]);
    const { page, client, visit } = await signedIn(newPage, { config: model.config });
    await client.ask("Begin", { chat: "Tea" });
    await client.ask("Add a cup", { chat: "Tea", files: [new File(["green"], "a.txt")] });
    await visit("chats/open/Tea");
    const edit = page.getByRole("article").last().getByRole("button", { name: "Edit" });
    await choose(edit);
    await field(page, "Your message").fill("Add one cup, please");
    await page.reload();
    await edit.click();
    expect(await field(page, "Your message").inputValue()).toBe("Add one cup, please");
    await checkLooks(page, "chat-edit");

    for (const path of ["forks", "messages"]) {
      await page.route(`**/${path}*`, (route) => route.fetch().then(() => route.abort()), { times: 1 });
      const lost = page.waitForEvent("requestfailed", (request) => request.url().includes(`/${path}`));
      await press(page, "Ask in a new chat");
      await lost;
      await shows(page.getByRole("alert"), "does not answer");
    }
    await press(page, "Ask in a new chat");
    const log = page.getByRole("log");
    await shows(log, "Second.");
    expect(await log.locator(".said > p").allInnerTexts()).toEqual(["Begin", "Add one cup, please"]);
    await shows(log, "2 green");
    await shows(page.locator(".origins"), "Forked from Tea");
    await checkLooks(page, "chat-fork");

    await choose(page.getByRole("article").last().getByRole("button", { name: "Ask again" }));
    await shows(log, "Third.");
    expect(await log.innerText()).not.toContain("Second.");
    expect((await client.chats.list()).map(({ name }) => name).sort()).toEqual(["Tea", "Tea (2)", "Tea (3)"]);
    await follow(page, "Forked from Tea (2)");
    await follow(page, "Forked from Tea");
    await shows(log, "First.");
    await edit.click();
    expect(await field(page, "Your message").inputValue()).toBe("Add a cup");
  });

  test("that a trigger began is asked again only when a person sends it", async () => {
    const model = await scriptedModel(["Counted."]);
    const { page, client, visit } = await signedIn(newPage, { config: model.config });
    await client.triggers.create({ name: "count", cron: "0 9 1 1 *", prompt: "Count the tins" });
    await client.triggers.fire("count");
    await visit("chats/open/count");
    await press(page, "Ask again");
    await shows(page.locator(".origins"), "Forked from count");
    expect(await field(page, "Message").inputValue()).toContain("Count the tins");
    expect((await client.chats.get("count (2)")).turn).toBeUndefined();
  });
});
