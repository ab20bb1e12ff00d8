// Node takes about a millisecond for each module that it loads, and a command would load 700. So the command line
// and the workers are bundled, with the packages that every start needs. The library is not.

import { readdirSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build, type OutputOptions, type Plugin } from "rolldown";
import { builtFile } from "../src/base/paths.ts";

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
const AT_START = /[\\/]src[\\/](cli[\\/]run|api[\\/]runtime|runtime|language[\\/]cell[\\/]compile)\.ts$/;

function packageOf(path: string): string | undefined {
  return /^(@[^/]+\/)?[^/]+/.exec(path)?.[0];
}

function isExternal(id: string, importer: string | undefined, isResolved: boolean): boolean {
  if (
    id.endsWith("typescript") ||
    isResolved ||
    !importer ||
    importer.includes("node_modules") ||
    id.startsWith(".")
  )
    return false;
  return !PACKAGES.includes(packageOf(id) ?? "");
}

/** Node scans a CommonJS file for its exports before an `import`. For TypeScript that takes twice as long as loading it. */
const requireTypeScript: Plugin = {
  name: "require-typescript",
  resolveId: (id) => (id === "typescript" ? `\0${id}` : undefined),
  load: (id) =>
    id === "\0typescript"
      ? 'import { createRequire } from "node:module"; export default createRequire(import.meta.url)("typescript");'
      : undefined,
};

/** Takes the place of the compiler's output for `entry`, and returns the packages that are inside. */
async function bundle(entry: string, codeSplitting: OutputOptions["codeSplitting"]): Promise<string[]> {
  const dir = fileURLToPath(new URL(".", builtFile(entry)));
  for (const file of readdirSync(dir)) if (file.startsWith("chunk-")) rmSync(`${dir}/${file}`);
  const { output } = await build({
    input: fileURLToPath(new URL(`../src/${entry}.ts`, import.meta.url)),
    platform: "node",
    external: isExternal,
    plugins: [requireTypeScript],
    checks: { ineffectiveDynamicImport: false },
    output: { dir, codeSplitting, chunkFileNames: "chunk-[name].js", comments: false },
  });
  const modules = output.flatMap((file) => (file.type === "chunk" ? file.moduleIds : []));
  const paths = modules.map((id) => id.replaceAll("\\", "/").split("/node_modules/"));
  return paths.flatMap((parts) => (parts.length > 1 ? (packageOf(parts.at(-1) as string) ?? []) : []));
}

export async function bundleEntries(): Promise<string[]> {
  return [
    ...(await bundle("cli/main", { groups: [{ name: "start", test: AT_START }] })),
    ...(await bundle("kernel/worker", true)),
    ...(await bundle("language/compiler-worker", false)),
    ...(await bundle("language/checker-worker", false)),
  ];
}
