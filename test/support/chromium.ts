// Finds the browser for the tests. As Vitest's global setup, it also says at the end if there was none.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The headless shell comes first, since it opens a page with less than half the work. */
const NAMES = [
  "chromium-headless-shell",
  "chromium",
  "chromium-browser",
  "google-chrome",
  "google-chrome-stable",
];
const ON_A_MAC = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";

export function findChromium({ CHROMIUM_PATH, PATH = "" } = process.env, names = NAMES): string | undefined {
  if (CHROMIUM_PATH) return CHROMIUM_PATH;
  const onPath = names.flatMap((name) => PATH.split(delimiter).map((folder) => join(folder, name)));
  return [...onPath, ON_A_MAC].find((file) => existsSync(file));
}

export function findWholeChromium(): string | undefined {
  return findChromium(process.env, NAMES.slice(1));
}

export function teardown() {
  if (findChromium()) return;
  console.warn("The browser tests were skipped: no Chromium on the PATH. Install it, or set CHROMIUM_PATH.");
}
