import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { LIBRARY_GLOBALS } from "../runtime/guest/library-table.ts";

const SOURCES = fileURLToPath(new URL("../runtime/guest/libraries/", import.meta.url));

/** A library reaches another's globals through the kit, so it loads them late and no cell can replace them. */
const THROUGH_THE_KIT = Object.fromEntries(
  Object.entries(LIBRARY_GLOBALS).flatMap(([library, globals]) =>
    globals.map((name) => [name, `__kit.libraries.${library}.${name}`]),
  ),
);

/** These are large, and no cell sees the names inside them. */
const RENAMED = ["buffer", "dom", "temporal", "yaml"];

/** The body of a function that returns the library's exports. See runtime/guest/loader.ts. */
async function bundleLibrary(name: string, entry: string): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [entry],
    bundle: true,
    format: "iife",
    globalName: "library",
    target: "es2023",
    alias: { tr46: join(SOURCES, "url/domains.ts") },
    define: THROUGH_THE_KIT,
    minifyWhitespace: true,
    minifySyntax: true,
    minifyIdentifiers: RENAMED.includes(name),
    legalComments: "none",
    write: false,
  });
  return `return (() => {"use strict";${outputFiles.map(({ text }) => text).join("")}return { ...library } })()`;
}

/** Bundles each `name.ts` and `name/index.ts` of the libraries' folder into `name.js` in `folder`. */
export async function buildLibraries(folder: URL): Promise<void> {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const builds = readdirSync(SOURCES, { withFileTypes: true }).map(async (item) => {
    const name = basename(item.name, ".ts");
    const code = await bundleLibrary(name, join(SOURCES, item.name, item.isDirectory() ? "index.ts" : ""));
    writeFileSync(new URL(`${name}.js`, folder), code);
  });
  await Promise.all(builds);
}
