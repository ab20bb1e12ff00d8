import { expect, test } from "vitest";
import { describeInBrowser } from "../support/browser.ts";
import { field, follow, mistakeAt, press, shows, signedIn } from "./signed-in.ts";

const greeting = (text: string) => `/** Greet. */\nexport function main() {\n  return "${text}";\n}\n`;

describeInBrowser("the console's programs", (newPage) => {
  test("a change shows as a diff, and the revision before it is restored", async () => {
    const { page, client, visit } = await signedIn(newPage);
    await client.programs.save("greet@v1", greeting("Hello"));
    await visit("programs");
    await page.getByRole("link", { name: "greet@v1" }).click();
    await field(page, "Source").fill(greeting("Go away"));
    await press(page, "Save");
    await shows(page.locator(".toasts"), "revision 2");
    await follow(page, "Revisions");
    await shows(page.locator(".hljs-deletion"), '-  return "Hello";');
    await shows(page.locator(".hljs-addition"), '+  return "Go away";');

    await page.getByRole("button", { name: /^Revision 1/ }).click();
    await press(page, "Restore revision 1");
    await shows(page.locator(".hljs-deletion"), '-  return "Go away";');
    expect(await client.run("greet@v1")).toMatchObject({ value: "Hello" });
  });

  test("a save from an older revision is refused, and the text stays beside the other change", async () => {
    const { page, client, visit } = await signedIn(newPage);
    await client.programs.save("greet@v1", greeting("Hello"));
    await visit("programs/program/home/greet@v1");
    await field(page, "Source").fill(greeting("Mine"));
    await client.programs.save("greet@v1", greeting("Theirs"));
    await press(page, "Save");
    await shows(page.getByRole("alert"), "Nothing was saved");
    await shows(page.locator(".hljs-addition"), "Theirs");
    expect(await field(page, "Source").inputValue()).toBe(greeting("Mine"));
    expect(await client.run("greet@v1")).toMatchObject({ value: "Theirs" });
  });

  test("a program with a fault is not saved and stays typed, and a deleted one can be found and restored", async () => {
    const { page, client, visit } = await signedIn(newPage);
    await visit("programs/new");
    await field(page, "Name").fill("my greeting");
    await press(page, "Save");
    await mistakeAt(page, "Name").waitFor();
    await field(page, "Name").fill("greet");
    await field(page, "Source").fill("export function main( {");
    await press(page, "Save");
    await page.getByRole("alert").waitFor();
    expect(await field(page, "Source").inputValue()).toBe("export function main( {");
    await field(page, "Source").fill(greeting("Hi"));
    await press(page, "Save");
    await press(page, "Delete greet@v1");
    await press(page, "Delete");
    await shows(page.getByRole("link", { name: "greet@v1" }), "deleted");
    expect(await client.run("greet@v1")).toMatchObject({ status: "error" });

    await page.reload();
    await press(page, "Restore");
    await field(page, "Source").waitFor();
    expect(await client.run("greet@v1")).toMatchObject({ value: "Hi" });
  });

  test("a shadow and what it hides name each other, and the prompt has the one that counts", async () => {
    const { page, client, visit } = await signedIn(newPage);
    for (const target of ["team", "home"]) {
      const files = { "programs/greet@v1.ts": greeting(target), "skills/_tone.md": `Speak as ${target}.\n` };
      await client.deploy({ target, files });
    }
    await visit("programs/program/home/greet@v1");
    await follow(page, "the one in team");
    await shows(page.getByRole("main"), "It is shadowed by the one in home");
    await shows(page.locator(".code"), 'return "team"');

    await visit("programs/prompt");
    const part = page.locator(".folds details", { hasText: "_tone" });
    await part.click();
    expect(await part.innerText()).toMatch(/^_tone\s+\d+ tokens\s+Speak as home\.\s*$/);
  });
});
