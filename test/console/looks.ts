// With ANYRT_SCREENSHOTS=DIR, this also saves a picture of the page in each look.

import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { violationsOf } from "./accessible.ts";

const { ANYRT_SCREENSHOTS: folder } = process.env;

/** The name, the theme, the width, and the rules that a page may break in it alone. */
const LOOKS = [
  ["dark", "dark", 1280, ["color-contrast"]],
  ["narrow", "light", 390, ["scrollable-region-focusable"]],
  ["light", "light", 1280, undefined],
] as const;

/** What is wider than its place, and would scroll the page sideways. */
const TOO_WIDE = `[...document.querySelectorAll("html, main, .split-detail, .scroller, dialog")]
  .filter((each) => each.scrollWidth > each.clientWidth).map((each) => "too wide: " + each.tagName + each.className)`;

/** The page as it is now must fit the screen and pass axe, in light, dark and narrow. */
export async function checkLooks(page: Page, name: string) {
  await page.locator(".loading").first().waitFor({ state: "detached" });
  if (folder) await page.waitForTimeout(700);
  for (const [look, colorScheme, width, rules] of LOOKS) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await page.setViewportSize({ width, height: 800 });
    if (folder) await page.screenshot({ path: join(folder, `${name}-${look}.png`) });
    const faults = [
      ...(await page.evaluate<string[]>(TOO_WIDE)),
      ...(await violationsOf(page, rules && [...rules])),
    ];
    expect.soft(faults, `${name}, ${look}`).toEqual([]);
  }
}
