import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { builtFile } from "../src/base/paths.ts";

export const SQLITE_PACKAGES = ["@photostructure/sqlite", "node-addon-api"];

const PREBUILDS = new URL("../node_modules/@photostructure/sqlite/prebuilds/", import.meta.url);

/** Copies the driver's binaries to where src/store/sqlite/binding.ts looks for them. */
export function copySqlite(): void {
  mkdirSync(builtFile("sqlite/"), { recursive: true });
  for (const platform of readdirSync(PREBUILDS)) {
    for (const name of readdirSync(new URL(platform, PREBUILDS))) {
      const from = new URL(`${platform}/${name}`, PREBUILDS);
      const to = builtFile(`sqlite/${platform}${name.includes("musl") ? "-musl" : ""}.node`);
      if (existsSync(to) && readFileSync(to).equals(readFileSync(from))) continue;
      // Writing over a binary would crash every process that has it loaded.
      rmSync(to, { force: true });
      copyFileSync(from, to);
    }
  }
}
