import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { appendMessages } from "../../src/agents/chats.ts";
import { CLIENT_SECRET, serveCrm } from "../customers/providers.ts";
import { eventually, GATE, PAY, testTools } from "../server/served.ts";
import { describeInBrowser } from "../support/browser.ts";
import { tempFolder } from "../support/folders.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { checkLooks } from "./looks.ts";
import { field, follow, MARKUP, press, say, shows, signedIn } from "./signed-in.ts";

const PIXEL = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==",
  "base64",
);

describeInBrowser("the console's chat", (newPage) => {
  test("a write waits for approval, across a reload, and the cell then shows what it did", async () => {
    const { tools, paid } = testTools();
    const model = await scriptedModel([runCell(`console.log("paying"); ${PAY}`), "It is **paid**."]);
    const { page } = await signedIn(newPage, { tools, config: model.config });
    await say(page, "Pay the bill");
    const approval = page.getByRole("region", { name: /Allow .*pay/ });
    await shows(approval, '"cents": 5');
    await shows(page.getByRole("link", { name: /Inbox/ }), "1");
    expect(paid).toEqual([]);

    await page.reload();
    await press(approval, "Approve");
    await shows(page.locator(".markdown strong"), "paid");
    await shows(page.locator(".turn > .facts"), "tokens");
    expect(paid).toEqual([{ cents: 5 }]);
    expect(await page.locator(".cell").innerText()).toMatch(/fuel[\s\S]*paying[\s\S]*1 write[\s\S]*pay/);
    expect(await page.locator(".cell .hljs-keyword").innerText()).toBe("await");
    expect(await page.getByText("It is paid.").count()).toBe(1);
    expect(await approval.count()).toBe(0);
  });

  test("a chat is found by what was said, renamed and deleted, and its memories are shown", async () => {
    const model = await scriptedModel([
      runCell('await use("memory@v1").add(space, { text: "Has a boiler" })'),
      "Noted.",
      "Hi.",
    ]);
    const { page, client, visit } = await signedIn(newPage, { config: model.config });
    await client.ask("The boiler leaks", { chat: "first" });
    await client.ask("Good morning", { chat: "second" });
    await visit("chats/open/first");
    const list = page.getByRole("navigation", { name: "Chats" });
    await list.getByRole("searchbox").fill("leak");
    await page.keyboard.press("Enter");
    await shows(list, "The boiler leaks");
    expect(await list.locator(".list-item").count()).toBe(1);

    await press(list, "Rename first");
    await field(page, "Title").fill("Plumbing");
    await checkLooks(page, "chat-rename");
    await page.keyboard.press("Enter");
    await shows(page.locator("h1"), "Plumbing");
    await press(list, "Delete Plumbing");
    await press(page.getByRole("dialog"), "Delete");
    await shows(page.getByRole("dialog", { name: "The chat is deleted" }), "Has a boiler");
    expect(await client.chats.list()).toMatchObject([{ name: "second" }]);
  });

  test("a call that is denied in the inbox does not run, and the model hears why", async () => {
    const { tools, paid } = testTools();
    const model = await scriptedModel([runCell(PAY), "Then not."]);
    const { page, client, visit } = await signedIn(newPage, { tools, config: model.config });
    await visit("inbox");
    await client.chats.send("bills", "Pay the rent");
    await shows(page.locator(".interrupt"), "For Pay the rent");
    await press(page, "Deny");
    await field(page, "Reason").fill("No");
    await press(page, "Cancel");
    await press(page, "Deny");
    expect(await field(page, "Reason").inputValue()).toBe("");
    await field(page, "Reason").fill("Wrong account");
    await press(page.getByRole("dialog"), "Deny");
    await shows(page.getByRole("main"), "Nothing waits for you");
    await eventually(() => expect(model.toolResults()[0]).toContain("Wrong account"));
    expect(paid).toEqual([]);
  });

  test("a sign-in in the inbox has its link, and can only be declined", async () => {
    const crm = await serveCrm();
    const { page, runtime, deploy, visit } = await signedIn(newPage, { config: crm.config });
    await deploy(crm.files());
    await runtime.secrets.set("crm_client", CLIENT_SECRET, { hosts: [crm.host] });
    const waiting: any = await (await runtime.workspace("home").kernel("k")).runCell(
      'await use("crm@v1").add()',
    );
    await visit("inbox");
    const card = page.getByRole("region", { name: "Sign in to crm" });
    const link = card.getByRole("link", { name: "Sign in", exact: true });
    expect(await link.getAttribute("href")).toBe(waiting.interrupts[0].input.url);
    expect(await card.getByRole("button").allInnerTexts()).toEqual(["Decline"]);
    await press(card, "Decline");
    await shows(page.getByRole("main"), "Nothing waits for you");
  });

  test("a reload keeps the half-written reply and the draft, and Stop ends the turn", async () => {
    const model = await scriptedModel([
      { ...runCell("6 * 7"), text: "First a sum." },
      { text: "The answer so far", breaks: "hang" },
    ]);
    const { page } = await signedIn(newPage, { config: model.config });
    const log = page.getByRole("log");
    await say(page, "Think");
    await shows(log, "The answer so far");
    await field(page, "Message").fill("not sent yet");

    await page.reload();
    await shows(log, "The answer so far");
    expect(await log.innerText()).toMatch(/Think\s+First a sum\.[\s\S]*42\s+The answer so far/);
    expect(await log.getByText("First a sum.").count()).toBe(1);
    expect(await field(page, "Message").inputValue()).toBe("not sent yet");
    await press(page, "Stop");
    await shows(log, "Stopped.");
  });

  test("progress, the status line and a message sent meanwhile show while a cell runs", async () => {
    const { tools, openGate } = testTools();
    const code = `await use("progress@v1").start(space, "mail", { label: "Reading mail", total: 40 });
      await use("status@v1").set("Sorting letters"); ${GATE}`;
    const model = await scriptedModel([runCell(code), "Both done."]);
    const { page } = await signedIn(newPage, { tools, config: model.config });
    await say(page, "Sort");
    await page.getByRole("progressbar", { name: "Reading mail" }).waitFor();
    await shows(page.locator(".activity"), "Sorting letters");
    await say(page, "And the parcels");
    await shows(page.getByRole("log"), "reads this after its current step");
    openGate();
    await shows(page.getByRole("log"), "Both done.");
    expect(await page.getByRole("log").getByText("And the parcels").count()).toBe(1);
  });

  test("an agent's plan and form show in place, and the cell gets the answers", async () => {
    const schema = {
      type: "object",
      properties: {
        city: { enum: ["Oslo", "Rome"] },
        nights: { type: "integer" },
        pets: { type: "boolean" },
      },
      required: ["city", "nights", "pets"],
    };
    const code = `const tools = use("tools@v1"); await tools.plan_create(["Ask", "Book"]);
      JSON.stringify(await tools.widget({ title: "Your trip", schema: ${JSON.stringify(schema)} }))`;
    const model = await scriptedModel([runCell(code), "Booked."]);
    const { page, client, runtime, visit } = await signedIn(newPage, { config: model.config });
    await runtime.agents.add({ name: "travel" });
    await client.chats.send("trip", "Book it", { agent: "travel" });
    await visit("chats/open/trip");
    await shows(page.locator(".plan"), "0 of 2 done");
    await field(page, "city").selectOption("Rome");
    await field(page, "nights").fill("2.5");
    await press(page, "Submit");
    await shows(page.locator(".field", { has: page.getByRole("alert") }), "nights\nEnter a whole number.");
    await checkLooks(page, "chat-form");
    await page.reload();
    await field(page, "nights").fill("3");
    await press(page, "Submit");
    await shows(page.getByRole("log"), "Booked.");
    expect(model.toolResults()[0]?.replaceAll("\\", "")).toContain('{"pets":false,"city":"Rome","nights":3}');
  });

  test("uploads reach the cell, and an image shows", async () => {
    const model = await scriptedModel([runCell('await (await chatFile("a.csv")).text()'), "Read."]);
    const { page } = await signedIn(newPage, { config: model.config });
    await page.locator("input[type=file]").setInputFiles([
      { name: "a.csv", mimeType: "text/csv", buffer: Buffer.from("tea,3") },
      { name: "dot.png", mimeType: "image/png", buffer: PIXEL },
    ]);
    await say(page, "Look");
    await shows(page.locator(".cell"), "tea,3");
    const image = page.getByRole("img", { name: "dot.png" });
    await expect.poll(() => image.evaluate((element: any) => element.naturalWidth)).toBe(1);
    const [saved] = await Promise.all([page.waitForEvent("download"), press(page, "a.csv")]);
    expect(readFileSync(await saved.path(), "utf8")).toBe("tea,3");
  });

  test("markup from a user, a model and a cell stays text, and a remote image does not load", async () => {
    let image = "";
    const model = await scriptedModel([
      runCell(`console.log(${JSON.stringify(MARKUP)})`),
      () => `${MARKUP} ![chart](${image}) [click](javascript:alert(1)) & done`,
    ]);
    image = `${model.baseUrl}/chart.png`;
    const { page } = await signedIn(newPage, { config: model.config });
    await say(page, MARKUP);
    await shows(page.locator(".markdown"), "& done");
    for (const place of ["h1", ".list-item", ".said", ".output", ".markdown"])
      await shows(page.locator(place), MARKUP);
    expect(await page.locator("main img, main b").count()).toBe(0);
    const links = await page.locator(".markdown a").all();
    expect(await Promise.all(links.map((link) => link.getAttribute("href")))).toEqual([image]);
  });

  test("a first visit leads through adding a model, which is kept in anyrt.yaml", async () => {
    const model = await scriptedModel(["Hello there."]);
    const home = tempFolder({ "anyrt.yaml": "# Mine.\ntimezone: Europe/Oslo\n" });
    const { page } = await signedIn(newPage, { home });
    await field(page, "Provider").selectOption("A local or OpenAI-compatible server");
    await field(page, "Address").fill(model.baseUrl);
    await field(page, "API key").fill(" a-key-for-the-model ");
    await field(page, "Model").fill("scripted");
    await press(page, "Save the model");
    await say(page, "Hi");
    await shows(page.getByRole("log"), "Hello there.");
    expect(model.headers[0]?.authorization).toBe("Bearer a-key-for-the-model");
    const settings = readFileSync(join(home, "anyrt.yaml"), "utf8");
    expect(settings).toMatch(/^# Mine.\ntimezone: Europe\/Oslo\nmodels:\n[\s\S]*model: scripted/);
    expect(settings).not.toContain("a-key");

    await follow(page, "Settings");
    await press(page, "Change codegen");
    expect(await field(page, "Model").inputValue()).toBe("scripted");
  });

  test("the keys step through the agents of a new chat, and its attachments stay", async () => {
    const { page, client, visit } = await signedIn(newPage, { config: (await scriptedModel([])).config });
    for (const name of ["first", "second"]) await client.agents.add({ name });
    await visit("chats/new");
    await page.reload();
    await page
      .locator("input[type=file]")
      .setInputFiles({ name: "dot.png", mimeType: "image/png", buffer: PIXEL });
    await field(page, "Agent").focus();
    for (const name of ["first", "second"]) {
      await page.keyboard.press("ArrowDown");
      await shows(page.getByRole("main"), `Chat with ${name}`);
    }
    await shows(page.locator(".composer"), "dot.png");
    await checkLooks(page, "chat-draft");
  });

  test("a turn that fails says why, and two chats with the same first words stay apart", async () => {
    const model = await scriptedModel([{ status: 400, text: "Out of order." }, "Second."]);
    const { page, client } = await signedIn(newPage, { config: model.config });
    await say(page, "Hi");
    await shows(page.getByRole("alert"), "Out of order.");
    await follow(page, "New chat");
    await shows(page.locator("h1"), "New chat");
    await say(page, "Hi");
    await shows(page.getByRole("log"), "Second.");
    expect((await client.chats.list()).map(({ name }) => name)).toEqual(["Hi (2)", "Hi"]);
  });

  test("a chat of 2,000 messages opens at its end, and goes back a page at a time", async () => {
    const { page, system, visit } = await signedIn(newPage);
    await system.store.write(async (tx) => {
      for (let turn = 0; turn < 1000; turn++) {
        await appendMessages(tx, { space: "home", name: "long" }, `run_${turn}`, [
          { role: "user", parts: [{ type: "text", text: `Question ${turn}` }] },
          { role: "assistant", parts: [{ type: "text", text: `Answer ${turn}` }] },
        ]);
      }
    });
    await visit("chats/open/long");
    const log = page.getByRole("log");
    await shows(log, "Answer 999");
    expect(await log.locator("article").count()).toBe(30);
    await page.locator(".scroller").evaluate((element) => element.scrollTo(0, -1e6));
    await shows(log, "Question 940");
    expect(await log.locator("article").count()).toBe(60);
  });
});
