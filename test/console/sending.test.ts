import type { Route } from "playwright-core";
import { expect, test } from "vitest";
import { serve } from "../network/server.ts";
import { startServe } from "../server/served.ts";
import { describeInBrowser } from "../support/browser.ts";
import { tempFolder } from "../support/folders.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { checkLooks } from "./looks.ts";
import { choose, field, follow, press, say, shows, signedIn } from "./signed-in.ts";

const dropReply = (route: Route) => route.fetch().then(() => route.abort());

describeInBrowser("what is typed in the console", (newPage) => {
  test("is posted once when the reply is lost, also if it is sent again after a reload", async () => {
    const model = await scriptedModel(["Hello.", "Again."]);
    const { page, client } = await signedIn(newPage, { config: model.config });
    const log = page.getByRole("log");
    await page.route("**/messages*", dropReply, { times: 1 });
    await say(page, "First");
    await shows(log, "Hello.");

    await page.route("**/messages*", dropReply);
    await say(page, "Second");
    await shows(page.getByRole("alert"), "Your message is kept");
    await page.unrouteAll();
    await page.reload();
    await field(page, "Message").press("Enter");
    await expect.poll(() => field(page, "Message").inputValue()).toBe("");
    await shows(log, "Again.");
    expect(await client.chats.list()).toMatchObject([{ name: "First" }]);
    expect((await client.runs()).map(({ title }) => title)).toEqual(["Second", "First"]);
  });

  test("comes back with its files if it is too long for the model, and stays if it is for the server", async () => {
    const model = await scriptedModel([], { contextWindow: 8000 });
    const { page } = await signedIn(newPage, {
      config: { ...model.config, server: { maxBodyBytes: 100_000 } },
    });
    const long = "tea and cake ".repeat(6000).trim();
    const file = { name: "a.csv", mimeType: "text/csv", buffer: Buffer.from("tea,3") };
    await page.locator("input[type=file]").setInputFiles(file);
    await say(page, long);
    await shows(page.getByRole("alert"), "The message is too long");
    await shows(page.locator(".composer"), "a.csv");
    expect(await field(page, "Message").inputValue()).toBe(long);

    await say(page, long + long);
    await shows(page.locator(".composer"), "more than the server takes");
    expect(await field(page, "Message").inputValue()).toBe(long + long);
  });

  test("is tried again after a failure, whose cause is in plain words with a link to the setting", async () => {
    const shop = await serve();
    const model = await scriptedModel([
      { status: 401, text: "No." },
      runCell(`await fetch("${shop.url}", { auth: { type: "bearer", secret: "shop_key" } })`),
      { status: 400, text: "Out of order." },
      { text: "It ne", breaks: "reset" },
      async (): Promise<string> => {
        await shows(page.getByRole("log"), "lost its connection in the middle of its reply");
        return "It needs a key.";
      },
    ]);
    const { page } = await signedIn(newPage, {
      config: { ...model.config, network: { allow: [shop.host] } },
    });
    const retry = page.getByRole("button", { name: "Retry" });
    await say(page, "Ask the shop");
    await shows(page.getByRole("alert"), "needs a key. Open the model's settings");
    await choose(retry);
    await shows(page.getByRole("log"), "Out of order.");
    await checkLooks(page, "chat-failed");
    await choose(retry);
    await shows(page.getByRole("log"), "It needs a key.");
    expect(await page.locator(".said p").allInnerTexts()).toEqual([
      "Ask the shop",
      "Ask the shop",
      expect.stringContaining("Go on"),
    ]);
    expect(await page.getByRole("log").innerText()).not.toMatch(/anyrt secrets|Ask the user/);
    expect(await retry.count()).toBe(0);
    await follow(page, "Add the secret");
    expect(await field(page, "Name").inputValue()).toBe("shop_key");
  });

  test("outlasts a restart and a closed tab, as do the sign-in and the notebook's variables", async () => {
    const home = tempFolder({});
    const first = await startServe(home, {});
    const page = await newPage();
    await page.goto((first as any).console);
    await follow(page, "Notebook");
    await field(page, "Code of cell 1").fill("const n = 6");
    await page.keyboard.press("Shift+Enter");
    await shows(page.getByRole("main"), "Done");
    await first.stop();
    await field(page, "Code of cell 2").fill("n * 7");
    const second = await startServe(home, {}, new URL(first.url).port);
    await follow(page, "Runs");
    await shows(page.getByRole("table"), "const n = 6");

    const tab = await page.context().newPage();
    await page.close();
    await tab.goto((first as any).console);
    await follow(tab, "Notebook");
    await field(tab, "Code of cell 2").press("Shift+Enter");
    await shows(tab.getByRole("region", { name: "Cell 2" }), "42");

    const session = await tab.evaluate<string>('localStorage.getItem("anyrt.token")');
    const statusFor = async (token?: string) =>
      (await fetch(`${second.url}/me`, { headers: { authorization: `Bearer ${token}` } })).status;
    expect([await statusFor(first.token), await statusFor(session)]).toEqual([401, 200]);
    await follow(tab, "Settings");
    await press(tab, "Sign out");
    await expect.poll(() => statusFor(session)).toBe(401);
    await checkLooks(tab, "sign-in");
    await second.stop();
  });
});
