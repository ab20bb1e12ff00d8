// Node takes about a millisecond for each module that it loads, and a command would load 700. So the command line
// and what threads load are bundled, with the packages that every start needs. The library is not.

import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build, type OutputOptions, type RolldownOutput } from "rolldown";
import { builtFile } from "../src/base/paths.ts";

const SOURCE = fileURLToPath(new URL("../src", import.meta.url));

const PACKAGES = [
  "@cfworker/json-schema",
  "@jridgewell/trace-mapping",
  "acorn",
  "acorn-walk",
  "commander",
  "eslint-scope",
  "fastest-levenshtein",
  "image-dimensions",
  "kysely",
  "lru-cache",
  "magic-string",
  "p-limit",
  "porter2",
  "sucrase",
  "zod",
];

/** These and all that they import make one file. The rest is loaded when it is needed. */
const AT_START = /[\\/]src[\\/](cli[\\/]run|api[\\/]runtime|runtime|language[\\/]cell[\\/]javascript)\.ts$/;

export function packageOf(path: string): string | undefined {
  return /^(@[^/]+\/)?[^/]+/.exec(path)?.[0];
}

function isExternal(id: string, importer: string | undefined, isResolved: boolean): boolean {
  if (isResolved || !importer || importer.includes("node_modules") || id.startsWith(".")) return false;
  return !PACKAGES.includes(packageOf(id) ?? "");
}

/** Gives the files that define tasks, each under the name that a thread loads it by. */
function taskFiles(): Record<string, string> {
  const files = readdirSync(SOURCE, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts") && /defineTask[<(]/.test(readFileSync(join(SOURCE, file), "utf8")))
    .map((file) => file.replaceAll("\\", "/").replace(/\.ts$/, ""));
  return Object.fromEntries(files.map((file) => [file.replaceAll("/", "."), file]));
}

/**
 * Writes each entry into one of the folders of `dist/`, where it may replace the compiler's output. Returns the
 * packages that are inside.
 */
async function bundle(
  folder: string,
  entries: Record<string, string>,
  codeSplitting: OutputOptions["codeSplitting"] = true,
): Promise<string[]> {
  const dir = fileURLToPath(builtFile(folder));
  mkdirSync(dir, { recursive: true });
  for (const file of readdirSync(dir)) if (file.startsWith("chunk-")) rmSync(join(dir, file));
  const inputs = Object.entries(entries).map(([name, file]) => [name, join(SOURCE, `${file}.ts`)]);
  const { output } = await build({
    input: Object.fromEntries(inputs),
    platform: "node",
    external: isExternal,
    checks: { ineffectiveDynamicImport: false },
    output: { dir, codeSplitting, chunkFileNames: "chunk-[name].js", comments: false },
  });
  return packagesIn(output);
}

export function packagesIn(output: RolldownOutput["output"]): string[] {
  const modules = output.flatMap((file) => (file.type === "chunk" ? file.moduleIds : []));
  const paths = modules.map((id) => id.replaceAll("\\", "/").split("/node_modules/"));
  // A second version of a package lies inside the one that needs it.
  const folderOf = (parts: string[]): string => parts.slice(1).map(packageOf).join("/node_modules/");
  return paths.filter(({ length }) => length > 1).map(folderOf);
}

export async function bundleEntries(): Promise<string[]> {
  const packages = await Promise.all([
    bundle("cli", { main: "cli/main" }, { groups: [{ name: "start", test: AT_START }] }),
    bundle("kernel", { worker: "kernel/worker" }),
    bundle("language", {
      "compiler-worker": "language/compiler-worker",
      "checker-worker": "language/checker-worker",
    }),
    bundle("tasks", { worker: "work/task-worker", ...taskFiles() }),
  ]);
  return packages.flat();
}
