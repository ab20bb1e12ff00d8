import type { BrowserContextOptions, Locator, Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import type { RuntimeOptions } from "../../src/index.ts";
import { consoleLink } from "../../src/server/console.ts";
import { OWNER, served } from "../server/served.ts";
import type { NewPage } from "../support/browser.ts";

/** It would run, or show as an element, if a page took it for HTML. */
export const MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>';

/**
 * All that `served` gives, and its console, opened by the link. The test fails if the page throws, breaks its
 * content security policy, or asks another server for anything.
 */
export async function signedIn(newPage: NewPage, options: RuntimeOptions = {}, view?: BrowserContextOptions) {
  const server = await served(options);
  const page = await newPage(view);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(String(error.stack)));
  page.on(
    "console",
    (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()),
  );
  page.on("request", (request) => request.url().includes(server.url) || faults.push(request.url()));
  onTestFinished(() => expect(faults).toEqual([]));
  await page.goto(consoleLink(server.url, OWNER));
  await page.getByRole("main").waitFor();
  return {
    ...server,
    page,
    faults,
    /** As in `visit("runs/run_1")`. */
    visit: (place: string) => page.goto(`${server.url}/console/#/${place}`),
  };
}

export function press(within: Page | Locator, name: string) {
  return within.getByRole("button", { name, exact: true }).click();
}

export function follow(within: Page | Locator, name: string) {
  return within.getByRole("link", { name, exact: true }).click();
}

export function field(within: Page | Locator, label: string) {
  return within.getByLabel(label, { exact: true });
}

/** The refusal that is shown at a field. */
export function mistakeAt(page: Page, label: string) {
  return page.locator(".field, .check", { has: field(page, label) }).getByRole("alert");
}

/** Waits until the text is in it. */
export function shows(locator: Locator, text: string) {
  return expect
    .poll(async () => (await locator.allInnerTexts()).join("\n"), { timeout: 30_000 })
    .toContain(text);
}

/** Presses Tab until the control has the focus, and then Enter. */
export async function choose(control: Locator) {
  const page = control.page();
  await control.waitFor();
  for (let tabs = 0; (await control.and(page.locator(":focus")).count()) === 0; tabs++) {
    expect(tabs, String(control)).toBeLessThan(80);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
}

export async function say(page: Page, text: string) {
  await field(page, "Message").fill(text);
  await page.keyboard.press("Enter");
}
