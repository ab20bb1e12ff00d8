import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { extract } from "tar";
import { tempFolder } from "../support/folders.ts";

/** A copy of what `make.mjs` stored with the release of commit a6df32c. The archive never changes. */
export function storedByFormat11() {
  const cwd = tempFolder();
  extract({ file: fileURLToPath(new URL("format-11.tar.br", import.meta.url)), cwd, sync: true });
  return { home: join(cwd, "home"), exported: readFileSync(join(cwd, "run.json")) };
}
