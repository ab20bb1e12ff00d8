// The pages of docs/reference, as the declarations would have them now.

import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { commandsPage } from "./commands.ts";
import { blocks } from "./markdown.ts";
import { programsPage } from "./programs.ts";
import { routesPage } from "./routes.ts";
import { settingsPage } from "./settings.ts";

export const root = fileURLToPath(new URL("../..", import.meta.url));
const biome = createRequire(import.meta.url).resolve("@biomejs/biome/bin/biome");

const NOTICE = '<!-- Written by "npm run reference". Change the declarations, and not this page. -->';

/** By their paths from the root. */
export const PAGES: Record<string, () => string | Promise<string>> = {
  "docs/reference/commands.md": commandsPage,
  "docs/reference/programs.md": () => programsPage(root),
  "docs/reference/routes.md": routesPage,
  "docs/reference/settings.md": settingsPage,
};

/** What the file at `path` holds for this markdown. */
export function formatted(path: string, markdown: string): string {
  return execFileSync(process.execPath, [biome, "format", `--stdin-file-path=${path}`], {
    cwd: root,
    input: `${blocks(markdown, NOTICE)}\n`,
    encoding: "utf8",
  });
}

/** The names that a page had and no longer has. */
export function namesLost(before: string, after: string): string[] {
  const kept = new Set(namesIn(after));
  return namesIn(before).filter((name) => !kept.has(name));
}

/** A name is code at the start of a heading or of a table's row. A row's name belongs to the heading above it. */
function namesIn(page: string): string[] {
  let heading = "";
  return page.split("\n").flatMap((line) => {
    const name = /^(?:#+|\|) `([^`]+)`/.exec(line)?.[1];
    if (!line.startsWith("#")) return name ? [`${heading} ${name}`.trim()] : [];
    heading = name ?? "";
    return name ? [name] : [];
  });
}
