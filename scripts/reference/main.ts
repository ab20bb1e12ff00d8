// Writes docs/reference. What a release offers stays in every later one, so no page may lose a name.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatted, namesLost, PAGES, root } from "./pages.ts";

for (const [path, write] of Object.entries(PAGES)) {
  const file = join(root, path);
  const page = formatted(path, await write());
  const lost = existsSync(file) ? namesLost(readFileSync(file, "utf8"), page) : [];
  if (lost.length === 0) writeFileSync(file, page);
  else {
    console.error(`${path} would lose these names:\n  ${lost.join("\n  ")}`);
    console.error(
      "A released name is never removed. If one was never released, delete it from the page first.",
    );
    process.exitCode = 1;
  }
}
