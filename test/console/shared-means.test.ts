import { expect, test } from "vitest";
import { describeInBrowser } from "../support/browser.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { violationsOf } from "./accessible.ts";
import { field, follow, press, shows, signedIn } from "./signed-in.ts";

describeInBrowser("every page of the console", (newPage) => {
  test("keeps a draft and its files in a second tab and past a closed one, until sign-out", async () => {
    const { page, visit } = await signedIn(newPage, { config: (await scriptedModel([])).config });
    const second = await page.context().newPage();
    await second.goto(page.url());
    await second
      .locator("input[type=file]")
      .setInputFiles({ name: "a.csv", mimeType: "text/csv", buffer: Buffer.from("tea,3") });
    await field(second, "Message").fill("Half a thought");
    await expect.poll(() => field(page, "Message").inputValue()).toBe("Half a thought");
    await second.close();
    await page.reload();
    await shows(page.locator(".composer"), "a.csv");
    expect(await field(page, "Message").inputValue()).toBe("Half a thought");

    const token = await page.evaluate('localStorage.getItem("anyrt.token")');
    await visit("settings");
    await press(page, "Sign out");
    await page.reload();
    await field(page, "Token").fill(token as string);
    await press(page, "Sign in");
    await follow(page, "Chats");
    expect(await field(page, "Message").inputValue()).toBe("");
    expect(await page.locator(".composer .chip").count()).toBe(0);
  });

  test("shows a refusal at its field, until that is changed", async () => {
    const { page } = await signedIn(newPage);
    await field(page, "Provider").selectOption("A local or OpenAI-compatible server");
    await field(page, "Address").fill("localhost:11434");
    await field(page, "Model").fill("small");
    await press(page, "Save the model");
    await shows(page.locator(".field", { has: page.locator(":focus") }), "Address\nEnter ");
    expect(await field(page, "Address").getAttribute("aria-invalid")).toBe("true");
    expect(await page.getByRole("alert").count()).toBe(1);
    expect(await violationsOf(page)).toEqual([]);
    await field(page, "Address").fill("http://localhost:11434");
    await page.getByRole("alert").waitFor({ state: "detached" });

    await page.evaluate('document.querySelector("main").append(document.createElement("button"))');
    expect(await violationsOf(page, ["button-name"])).toEqual(["button-name: <button></button>"]);
  });

  test("searches anew for the same words, keeps a filter for Back, and loads when it is online again", async () => {
    const { page, client, visit } = await signedIn(newPage);
    await visit("spaces/home/search/oolong");
    await shows(page.getByRole("main"), "Nothing matches");
    await client.spaces.change("home", [{ op: "create", name: "Oolong" }]);
    await field(page, "Search this space").press("Enter");
    await shows(page.locator("a.card"), "Oolong");

    await follow(page, "Memories");
    await field(page, "Show corrected ones").check();
    await page.context().setOffline(true);
    await follow(page, "Runs");
    await shows(page.getByRole("main"), "Waiting for the server");
    await page.context().setOffline(false);
    await shows(page.getByRole("main"), "Runs");
    await page.locator(".loading").waitFor({ state: "detached" });
    await page.goBack();
    expect(await field(page, "Show corrected ones").isChecked()).toBe(true);
  });
});
